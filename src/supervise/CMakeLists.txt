reckon_module(supervise stream profile journal)
add_dependencies(supervise reckon-engine)
