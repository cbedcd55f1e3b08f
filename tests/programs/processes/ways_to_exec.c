// Checks every way of starting a program: each runs this one again, with the arguments it was given.
// build: gcc -O2
// instructions: spin=1407
#include "check.h"

#include <spawn.h>

static char *self;
static char *arguments[] = {"any name", "", "two words", NULL};
static char *environment[] = {"ONLY=this", NULL};

static void by_path(void)
{
    execve(self, arguments, environment);
}

static void by_descriptor(void)
{
    syscall(SYS_execveat, open(self, O_PATH | O_CLOEXEC), "", arguments, environment, AT_EMPTY_PATH);
}

static void by_directory(void)
{
    unlink("link");
    CHECK(symlink(self, "link") == 0);
    int directory = open(".", O_DIRECTORY | O_CLOEXEC);
    CHECK(chdir("/") == 0);
    CHECK(syscall(SYS_execveat, directory, "link", arguments, environment, AT_SYMLINK_NOFOLLOW) < 0 &&
          errno == ELOOP);
    syscall(SYS_execveat, directory, "link", arguments, environment, 0);
}

static void after_chdir(void)
{
    char *slash = strrchr(self, '/');
    *slash = 0;
    CHECK(chdir(self) == 0);
    execve(slash + 1, arguments, environment);
}

static void after_closing_everything(void)
{
    closefrom(3);
    by_path();
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        CHECK(argc == 3 && !strcmp(argv[0], arguments[0]) && !*argv[1] && !strcmp(argv[2], arguments[2]));
        CHECK(!strcmp(environ[0], environment[0]) && !environ[1]);
        spin(100);
        return 7;
    }
    self = argv[0];
    CHECK(status_in_child(by_path) == 7);
    CHECK(status_in_child(by_descriptor) == 7);
    CHECK(status_in_child(by_directory) == 7);
    CHECK(status_in_child(after_chdir) == 7);
    CHECK(status_in_child(after_closing_everything) == 7);

    pid_t child;
    CHECK(posix_spawn(&child, self, NULL, NULL, arguments, environment) == 0 && wait_for(child) == 7);
    child = vfork();
    if (child == 0) {
        execve(self, arguments, environment);
        _exit(1);
    }
    CHECK(wait_for(child) == 7);
    return passed();
}
