/* Answers libreckon (see journal/library_calls.h). */
#pragma once

#include "engine/runtime/thread.h"
#include "journal/library_calls.h"

long call_library(struct thread *thread, uint64_t call, uint64_t argument);
