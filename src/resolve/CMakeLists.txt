find_library(ZYDIS_LIBRARY Zydis REQUIRED)
reckon_module(resolve profile object ${ZYDIS_LIBRARY})
