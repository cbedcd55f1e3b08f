reckon_module(advise present)
