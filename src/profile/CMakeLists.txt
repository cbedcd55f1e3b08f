reckon_module(profile base)
