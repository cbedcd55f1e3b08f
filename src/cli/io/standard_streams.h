/* Standard streams that were closed when reckon started. */
#pragma once

/*
 * Keeps reckon's own files from taking their numbers, and so from receiving its messages. Reading and
 * writing them still fails, and a program still finds them closed.
 */
void standard_streams_reserve(void);
