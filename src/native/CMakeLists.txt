reckon_module(native base)
