reckon_module(trace stream tracefile object disasm present)
