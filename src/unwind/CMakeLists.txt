reckon_module(unwind object ${ZYDIS_LIBRARY})
