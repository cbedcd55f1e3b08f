reckon_module(calls simulate stream object)
