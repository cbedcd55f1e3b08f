reckon_module(perfdata records PkgConfig::ZSTD)
