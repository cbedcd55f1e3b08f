reckon_module(merge profile)
