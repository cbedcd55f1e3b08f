#include "base/stack.h"

#include <glib.h>
#include <pthread.h>
#include <sys/resource.h>
#include <ucontext.h>

enum {
    ENOUGH = 512 << 10
};

void stack_call_with_room(void (*function)(void *context), void *context)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= ENOUGH) {
        function(context);
        return;
    }
    pthread_attr_t threads;
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, ENOUGH);
    pthread_setattr_default_np(&threads);

    /* The same thread must go on, since it takes the signals. glibc passes pointers whole on x86-64. */
    g_autofree void *stack = g_malloc(ENOUGH);
    ucontext_t outside;
    ucontext_t inside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = ENOUGH};
    inside.uc_link = &outside;
    makecontext(&inside, (void (*)(void))function, 1, context);
    swapcontext(&outside, &inside);
}
