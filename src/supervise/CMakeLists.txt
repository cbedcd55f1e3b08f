reckon_module(supervise profile journal)
add_dependencies(supervise reckon-engine)
