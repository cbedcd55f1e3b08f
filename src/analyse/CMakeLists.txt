reckon_module(analyse profile disasm m)
