/* The one lock, which guards all that an address space's threads share. Signal handlers never take it. */
#pragma once

void engine_lock(void);
void engine_unlock(void);
