reckon_module(profile base PkgConfig::ZSTD PkgConfig::DEFLATE)
