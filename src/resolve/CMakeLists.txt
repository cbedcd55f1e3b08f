reckon_module(resolve profile object ${ZYDIS_LIBRARY})
