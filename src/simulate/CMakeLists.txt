reckon_module(simulate model stream)
