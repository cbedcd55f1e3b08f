reckon_module(supervise native stream profile journal)
add_dependencies(supervise reckon-engine)
