pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
reckon_module(profile base PkgConfig::ZSTD ${DEFLATE_LIBRARY})
