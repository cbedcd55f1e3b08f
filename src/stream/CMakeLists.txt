reckon_module(stream profile journal)
