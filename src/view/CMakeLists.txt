pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET GLOBAL ncursesw)
reckon_module(view present PkgConfig::NCURSES)
