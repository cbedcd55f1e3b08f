// Checks handler masks, SA_NODEFER, SA_RESETHAND, a mask edited in the context, and the order of queued signals.
// build: gcc -O2
#include "check.h"

static volatile int next_value, depth;

static void dequeue(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == next_value++ && is_blocked(number));
}

static void nest(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    int mine = ++depth;
    CHECK(!is_blocked(number));
    if (mine < 20)
        raise(number);
    CHECK(depth == 20);
}

static void block_on_return(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    CHECK(is_blocked(SIGTERM));
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGHUP);
}

int main(void)
{
    on_signal(SIGRTMAX, dequeue, 0);
    mask_signal(SIG_BLOCK, SIGRTMAX);
    for (int i = 0; i < 50; i++)
        CHECK(sigqueue(getpid(), SIGRTMAX, (union sigval){.sival_int = i}) == 0);
    mask_signal(SIG_UNBLOCK, SIGRTMAX);
    CHECK(next_value == 50);

    on_signal(SIGUSR1, nest, SA_NODEFER);
    CHECK(raise(SIGUSR1) == 0 && depth == 20);

    struct sigaction action = {.sa_sigaction = block_on_return, .sa_flags = SA_SIGINFO | SA_RESETHAND}, seen;
    sigaddset(&action.sa_mask, SIGTERM);
    CHECK(sigaction(SIGUSR2, &action, NULL) == 0 && sigaction(SIGUSR2, NULL, &seen) == 0);
    CHECK(seen.sa_sigaction == block_on_return && sigismember(&seen.sa_mask, SIGTERM));
    CHECK(raise(SIGUSR2) == 0 && is_blocked(SIGHUP) && !is_blocked(SIGTERM));
    CHECK(sigaction(SIGUSR2, NULL, &seen) == 0 && seen.sa_handler == SIG_DFL);

    CHECK(sigaction(SIGKILL, &action, NULL) < 0 && errno == EINVAL);
    CHECK(syscall(SYS_rt_sigaction, SIGUSR1, 8, NULL, 8) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8) < 0 && errno == EFAULT);
    return passed();
}
