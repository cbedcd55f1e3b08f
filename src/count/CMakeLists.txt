reckon_module(count events native)
