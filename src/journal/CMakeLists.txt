reckon_module(journal x86)
