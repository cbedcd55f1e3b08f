reckon_module(export present)
