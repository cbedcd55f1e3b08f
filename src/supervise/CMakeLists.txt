reckon_module(supervise profile x86)
add_dependencies(supervise reckon-engine)
