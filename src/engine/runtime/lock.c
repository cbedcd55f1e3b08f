#include "engine/runtime/lock.h"

#include "engine/runtime/sys.h"

#include <linux/futex.h>
#include <stdatomic.h>

enum {
    FREE,
    HELD,
    CONTENDED
};

/* Most holders translate one fragment, which is quicker than sleeping. */
enum {
    SPINS = 100
};

static _Atomic int state;

void engine_lock(void)
{
    for (int spin = 0; spin < SPINS; spin++) {
        int expected = FREE;
        if (atomic_compare_exchange_weak(&state, &expected, HELD))
            return;
        __asm__ volatile("pause");
    }
    while (atomic_exchange(&state, CONTENDED) != FREE)
        sys(SYS_futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void engine_unlock(void)
{
    if (atomic_exchange(&state, FREE) == CONTENDED)
        sys(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
}
