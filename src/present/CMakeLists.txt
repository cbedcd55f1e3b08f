reckon_module(present analyse compare text PkgConfig::JANSSON)
