reckon_module(text base)
