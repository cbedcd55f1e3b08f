/* What the fuzz targets share. Their inputs are ordinary files, so that reckon itself can replay a finding.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

/* Files in memory, by the names that commands take. */
#define INPUT_FILE "/proc/self/fd/200"
#define OUTPUT_FILE "/proc/self/fd/201"

/* Also empties the output file. */
void set_input_file(const uint8_t *data, size_t size);

/*
 * Runs a reckon command in this process, and returns whether it succeeded. Ends the process if the status is
 * not a documented one, if JSON does not parse, or if text for a terminal holds control characters.
 */
bool run_reckon(const char *arguments);
