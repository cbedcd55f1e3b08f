reckon_module(calls simulate supervise object)
