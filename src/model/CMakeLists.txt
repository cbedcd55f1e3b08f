reckon_module(model base)
