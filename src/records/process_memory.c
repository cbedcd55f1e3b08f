#include "records/process_memory.h"

#include <glib.h>
#include <string.h>
#include <sys/uio.h>

/* A frame's registers are read downwards from its return address. */
enum {
    LOOK_BEHIND = 256
};

size_t process_memory_read(uint32_t pid, uint64_t address, void *bytes, size_t size)
{
    ssize_t got = process_vm_readv((pid_t)pid, &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){GSIZE_TO_POINTER(address), size}, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

static bool holds(const struct stack_window *window, uint64_t address, size_t size)
{
    return address - window->address < window->size && window->size - (address - window->address) >= size;
}

bool stack_window_read(void *window, uint64_t address, void *bytes, size_t size)
{
    struct stack_window *held = window;
    if (!holds(held, address, size)) {
        held->address = address - LOOK_BEHIND;
        held->size = process_memory_read(held->tid, held->address, held->bytes, sizeof held->bytes);
    }
    if (!holds(held, address, size))
        return false;
    memcpy(bytes, held->bytes + (address - held->address), size);
    return true;
}
