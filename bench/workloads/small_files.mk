# A build of many small C files: hundreds of short processes.
FILES ?= 200
UNITS := $(addprefix units/,$(shell seq $(FILES)))

units/all.so: $(UNITS:=.o)
	gcc -shared $^ -o $@
	cksum $@

%.o: %.c
	gcc -O2 -fPIC -c $< -o $@

sources:
	mkdir -p units
	for n in $(notdir $(UNITS)); do \
	    printf '#include <string.h>\nint hash%d(const char *s) { int h = 0; for (size_t i = 0; i < strlen(s); i++) h = h * %d + s[i]; return h; }\n' \
	        $$n $$n >units/$$n.c; \
	done
