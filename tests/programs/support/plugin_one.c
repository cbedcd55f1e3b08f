// A library with one function of two instructions.
// build: gcc -shared -fPIC
#include "check.h"

__asm__(".globl plugin_one");
ASM_FUNCTION(plugin_one, "mov $1, %eax; ret");
