pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
reckon_module(export advise present PkgConfig::DEFLATE)
