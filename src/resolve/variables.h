/* Names the variables in falsely shared cache lines. */
#pragma once

#include "resolve/shelf.h"

/* Goes after sites have their final addresses. */
void variables_name(struct profile *profile, struct shelf *shelf);
