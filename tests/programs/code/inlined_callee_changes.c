// Checks that hot code sees a callee that another thread has replaced, however often that happens.
// build: gcc -O2 -pthread
#include "generated_code.h"

#include <pthread.h>
#include <stdatomic.h>

static char *code;
static _Atomic int written, seen;

static void *keep_calling(void *unused)
{
    for (int version = 1; version <= 40; version++) {
        while (written != version)
            sched_yield();
        for (int i = 0; i < 10000; i++)
            CHECK(call_code(code) == version);
        seen = version;
    }
    return unused;
}

int main(void)
{
    code = map_pages(1, PROT_RWX);
    pthread_t caller;
    CHECK(pthread_create(&caller, NULL, keep_calling, NULL) == 0);
    for (int version = 1; version <= 40; version++) {
        write_stub(code, version);
        written = version;
        while (seen != version)
            sched_yield();
    }
    CHECK(pthread_join(caller, NULL) == 0);
    return passed();
}
