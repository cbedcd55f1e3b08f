// Counters of the kernel's events, which need no permission.
#include "library/library.h"

static struct reckon_counter *counter;

static void *intrude(void *unused)
{
    REFUSED(reckon_counter_start(counter), EPERM, "another thread");
    touch_pages(500);
    return unused;
}

static void events_work_or_say_why(void)
{
    for (size_t i = 0; reckon_event_name(i); i++) {
        enum reckon_source source = 0;
        int error = reckon_event_probe(reckon_event_name(i), &source);
        CHECK(error ? strstr(reckon_error_message(), reckon_event_name(i)) || error == -EAGAIN : source != 0);
    }
    REFUSED(reckon_counter_open("flops", NULL, &counter), ENODEV, "--exact");
    REFUSED(reckon_counter_open("no-such-event", NULL, &counter), ENOENT, "no-such-event");
    REFUSED(reckon_counter_open("", NULL, &counter), EINVAL, "name");
    REFUSED(reckon_counter_open("tsc", COUNTER(.budget = 1), &counter), EINVAL, "callback");
    REFUSED(reckon_counter_open("tsc", COUNTER(.budget = 1, .pollable = 1), &counter), ENOTSUP, "budget");
}

int main(void)
{
    events_work_or_say_why();
    CHECK(reckon_counter_open("page-faults", NULL, &counter) == 0);
    CHECK(reckon_counter_source(counter) == RECKON_SOURCE_KERNEL);
    touch_pages(100);
    CHECK(value_of(counter) == 0 && reckon_counter_start(counter) == 0);
    touch_pages(100);
    CHECK(reckon_counter_stop(counter) == 0);
    touch_pages(100);
    CHECK(value_of(counter) - 100 < 5 && reckon_counter_start(counter) == 0);
    touch_pages(100);
    run_in_thread(intrude, NULL);
    CHECK(value_of(counter) - 200 < 50 && reckon_counter_reset(counter) == 0 && value_of(counter) < 5);

    int status;
    if (fork() == 0) {
        REFUSED(reckon_counter_stop(counter), EPERM, "process");
        _exit(reckon_counter_close(counter));
    }
    CHECK(wait(&status) > 0 && status == 0 && reckon_counter_close(counter) == 0);

    CHECK(reckon_counter_open("context-switches", NULL, &counter) == 0 && reckon_counter_start(counter) == 0);
    for (int i = 0; i < 5; i++)
        usleep(1000);
    CHECK(value_of(counter) >= 5);
    return reckon_counter_close(counter);
}
