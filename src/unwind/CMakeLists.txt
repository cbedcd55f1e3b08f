find_library(ZYDIS_LIBRARY Zydis REQUIRED)
reckon_module(unwind object ${ZYDIS_LIBRARY})
