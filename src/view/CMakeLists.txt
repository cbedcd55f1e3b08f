reckon_module(view present PkgConfig::NCURSES)
