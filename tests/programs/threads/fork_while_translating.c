// Checks that a child forked while another thread keeps reaching new code can run new code of its own.
// build: gcc -O2 -pthread
#include "generated_code.h"

#include <pthread.h>

static volatile bool done;

static void run_new_code(void)
{
    char *page = map_pages(1, PROT_RW);
    for (int i = 0; i < 100; i++)
        write_stub(page + i * STUB_SIZE, i);
    CHECK(mprotect(page, PAGE, PROT_RX) == 0);
    for (int i = 0; i < 100; i++)
        CHECK(call_code(page + i * STUB_SIZE) == i);
    CHECK(munmap(page, PAGE) == 0);
}

static void *churn(void *argument)
{
    for (int i = 0; i < 500 && !done; i++)
        run_new_code();
    return argument;
}

int main(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    for (int i = 0; i < 20; i++)
        CHECK(status_in_child(run_new_code) == 0);
    done = true;
    CHECK(pthread_join(thread, NULL) == 0);
    return passed();
}
