reckon_module(analyse profile)
