reckon_module(compare analyse)
