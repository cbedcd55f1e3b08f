/* Stands between the outside world and the program: signals meant for the command reach the command. */
#pragma once

#include "supervise/arena.h"

#include <signal.h>
#include <sys/resource.h>

struct relay {
    struct arena_header *header;
    sigset_t original_mask;
    struct sigaction original_child_action;
    pid_t child;
    bool ended;
    int exit_status; /* 128 + N for signal N */
    struct rusage usage;
};

/* Blocks the signals that it relays, until relay_end. */
void relay_begin(struct relay *relay, struct arena_header *header);
void relay_end(struct relay *relay);

/* Sleeps until the child ends, a signal comes or the time is up. True for a signal to end the command. */
bool relay_wait(struct relay *relay, long microseconds);
