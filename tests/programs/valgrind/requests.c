// Makes Valgrind's client requests as its argument spells them, with work in between.
// build: gcc -O1 -g -static -pthread
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

// From cachegrind.h, which older releases lack.
enum {
    CACHEGRIND_START = VG_USERREQ_TOOL_BASE('C', 'G'),
    CACHEGRIND_STOP
};

static volatile char table[1 << 16];

__attribute__((noipa)) static void touch(unsigned at)
{
    table[at * 72 % sizeof table]++;
}

__attribute__((noipa)) static void *work(void *nothing)
{
    for (unsigned i = 0; i < 1000; i++)
        touch(i);
    return nothing;
}

static void in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

static void in_child(const char *program)
{
    if (fork() == 0) {
        if (program)
            execl(program, program, "ww", NULL);
        work(NULL);
        _exit(0);
    }
    wait(NULL);
}

int main(int argc, char **argv)
{
    for (const char *letter = argc > 1 ? argv[1] : ""; *letter; letter++) {
        switch (*letter) {
        case 'w':
            work(NULL);
            break;
        case 'T':
            in_thread();
            break;
        case 'F':
            in_child(NULL);
            break;
        case 'E':
            in_child(argv[0]);
            break;
        case '(':
            CALLGRIND_START_INSTRUMENTATION;
            break;
        case ')':
            CALLGRIND_STOP_INSTRUMENTATION;
            break;
        case '[':
            VALGRIND_DO_CLIENT_REQUEST_STMT(CACHEGRIND_START, 0, 0, 0, 0, 0);
            break;
        case ']':
            VALGRIND_DO_CLIENT_REQUEST_STMT(CACHEGRIND_STOP, 0, 0, 0, 0, 0);
            break;
        case 't':
            CALLGRIND_TOGGLE_COLLECT;
            break;
        case 'z':
            CALLGRIND_ZERO_STATS;
            break;
        case 'd':
            CALLGRIND_DUMP_STATS;
            break;
        case 'D':
            CALLGRIND_DUMP_STATS_AT("a label");
            break;
        case 'p':
            VALGRIND_PRINTF("%s %d %5lx|%-3u|%c %d %d%%\n", "text", -4, 255UL, 7U, 'c', 6, 8);
            break;
        case 'r':
            printf("%u\n", RUNNING_ON_VALGRIND);
            break;
        default:
            return 3;
        }
    }
    return 0;
}
