pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
reckon_module(present analyse compare text PkgConfig::JANSSON)
