/* What the fuzz targets share. Their inputs are ordinary files, so reckon itself can replay a finding. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

/* Two files in memory and a temporary folder, by the names that commands take. */
#define INPUT_FILE "/proc/self/fd/200"
#define OUTPUT_FILE "/proc/self/fd/201"
#define HOME_FOLDER "/proc/self/fd/202"

/* Also empties the output file. */
void set_input_file(const uint8_t *data, size_t size);

/* For input that needs a name. It goes in HOME_FOLDER, which is the process's own and holds its settings. */
void set_named_file(const char *name, const void *data, size_t size);

/*
 * Runs a reckon command in this process, and returns whether it succeeded. Ends the process if the status is
 * not a documented one, if JSON does not parse, or if text for a terminal holds control characters.
 */
bool run_reckon(const char *arguments);
