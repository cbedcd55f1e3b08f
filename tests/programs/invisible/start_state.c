// Prints the environment, name, limits and signal state that a program starts with.
// build: gcc -O2
#include "check.h"

#include <sys/prctl.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        printf("argument [%s]\n", argv[i]);
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    char name[16];
    CHECK(prctl(PR_GET_NAME, name) == 0);
    printf("name %s, no_new_privs %d\n", name, prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0));
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;
        CHECK(getrlimit(resource, &limit) == 0);
        printf("limit %d: %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    }
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && (action.sa_handler != SIG_DFL || is_blocked(number)))
            printf("signal %d: handler %p, blocked %d\n", number, (void *)action.sa_handler,
                   is_blocked(number));
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
    return passed();
}
