pkg_check_modules(EVENTS_JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
reckon_module(events base PkgConfig::EVENTS_JANSSON ${CMAKE_DL_LIBS} m)
