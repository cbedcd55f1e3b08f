reckon_module(base PkgConfig::GLIB)
