/* Resolves the kernel's code, which has names but neither lines nor bytes. */
#pragma once

#include "resolve/part.h"

void kernel_resolve(struct part *part);
