/* Copies into a profile the source lines that annotation will show. */
#pragma once

#include "profile/profile.h"

void source_text_add(struct profile *profile);
