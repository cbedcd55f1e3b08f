find_library(ZYDIS_LIBRARY Zydis REQUIRED)
reckon_module(disasm base ${ZYDIS_LIBRARY})
