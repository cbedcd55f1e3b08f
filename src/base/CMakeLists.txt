pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET GLOBAL glib-2.0)
reckon_module(base PkgConfig::GLIB)
