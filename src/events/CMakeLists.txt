reckon_module(events base PkgConfig::JANSSON ${CMAKE_DL_LIBS} m)
