reckon_module(valgrind calls export resolve trace)
