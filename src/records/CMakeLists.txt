reckon_module(records unwind profile)
