// Checks that a failed exec returns the kernel's error and leaves the caller, or its parent, intact.
// build: gcc -O2
#include "check.h"

#include <spawn.h>

static volatile int handled;

static void count(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    handled++;
}

static bool fails_with(char *path, int error)
{
    char *arguments[] = {path, NULL};
    pid_t child;
    return execv(path, arguments) < 0 && errno == error &&
           posix_spawn(&child, path, NULL, NULL, arguments, environ) == error;
}

static bool file_fails_with(const char *contents, mode_t mode, int error)
{
    write_file("candidate", contents, strlen(contents), mode);
    return fails_with("./candidate", error);
}

int main(int argc, char **argv)
{
    CHECK(argc == 1);
    on_signal(SIGUSR1, count, 0); /* posix_spawn's child resets this, in shared memory */
    CHECK(fails_with("./missing", ENOENT));
    CHECK(fails_with(".", EACCES));
    CHECK(file_fails_with("#!/bin/sh\n", 0644, EACCES));
    CHECK(file_fails_with("plain text\n", 0755, ENOEXEC));
    CHECK(file_fails_with("", 0755, ENOEXEC));
    CHECK(file_fails_with("\177ELF and no more", 0755, ENOEXEC));
    CHECK(file_fails_with("#!./missing\n", 0755, ENOENT));
    CHECK(file_fails_with("#!./candidate\n", 0755, ELOOP));
    CHECK(syscall(SYS_execve, 8, argv, environ) < 0 && errno == EFAULT);
    CHECK(syscall(SYS_execve, argv[0], 8, environ) < 0 && errno == EFAULT);

    char *huge = memset(map_pages(65, PROT_RW), 'x', 64 * PAGE);
    CHECK(execl(argv[0], argv[0], huge, NULL) < 0 && errno == E2BIG);
    CHECK(raise(SIGUSR1) == 0 && handled == 1);
    return passed();
}
