reckon_module(export advise present)
