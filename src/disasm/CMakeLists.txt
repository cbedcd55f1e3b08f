reckon_module(disasm base ${ZYDIS_LIBRARY})
