find_library(ZYDIS_LIBRARY Zydis REQUIRED)
reckon_module(stream profile journal ${ZYDIS_LIBRARY})
