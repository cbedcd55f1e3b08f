reckon_module(stream profile journal ${ZYDIS_LIBRARY})
