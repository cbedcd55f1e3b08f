reckon_module(trace stream tracefile resolve disasm present)
