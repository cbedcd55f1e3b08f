reckon_module(sample records native disasm)
