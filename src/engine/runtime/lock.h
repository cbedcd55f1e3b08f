/*
 * The one lock, which guards all that an address space's threads share. A signal handler takes it only
 * for a fault in translated code, which never holds it.
 */
#pragma once

void engine_lock(void);
void engine_unlock(void);
