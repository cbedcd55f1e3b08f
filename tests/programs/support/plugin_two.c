// A library laid out like plugin_one.c, with one function of three instructions.
// build: gcc -shared -fPIC
#include "check.h"

__asm__(".globl plugin_two");
ASM_FUNCTION(plugin_two, "mov $1, %eax; inc %eax; ret");
