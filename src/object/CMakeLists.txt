reckon_module(object base PkgConfig::ELFUTILS PkgConfig::ZSTD PkgConfig::DEFLATE ${IBERTY_LIBRARY})
