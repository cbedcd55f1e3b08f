// Nested regions in two threads and a child. Usage: regions ROUNDS [killed | deep | PROFILE]
#include "library/library.h"

#include <sys/resource.h>
#include <sys/stat.h>

static long rounds;

static void *work(void *unused)
{
    spin(777777);
    reckon_region_leave(); /* without an entry, it does nothing */
    reckon_region_enter("outer");
    spin(rounds);
    for (int i = 0; i < 3; i++) {
        char name[] = "inner";
        reckon_region_enter(name);
        spin(10 * rounds);
        touch_pages(100);
        reckon_region_leave();
    }
    reckon_region_leave();
    spin(777777);
    return unused;
}

__attribute__((noinline)) static void insert_records(void)
{
    for (int i = 0; i < 1000; i++) {
        reckon_sample_value(0, 0, 0);
        reckon_insert(0, 0, 0);
    }
}

/* Only a whole profile replaces the file behind a link, and the link stays. */
static void write_through_link(struct reckon_profile *profile, const char *path)
{
    struct stat before, after;
    struct rlimit limit;
    CHECK(stat(path, &before) == 0 && symlink(path, "link") == 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, limit.rlim_max});
    int error = reckon_profile_write(profile, "link");
    setrlimit(RLIMIT_FSIZE, &limit);
    CHECK(error == -EFBIG && stat(path, &after) == 0 && after.st_size == before.st_size);
    CHECK(reckon_profile_write(profile, "link") == 0 && lstat("link", &after) == 0 && S_ISLNK(after.st_mode));
}

static int write_own_profile(const char *path)
{
    static struct reckon_record records[4096];
    struct reckon_profile *profile, *second;
    struct reckon_ring *ring;
    struct reckon_profile_options options = {sizeof options, "page-faults,flops"};
    REFUSED(reckon_profile_open(&options, &profile), ENODEV, "flops");
    options.events = "page-faults,task-clock";
    CHECK(reckon_profile_open(&options, &profile) == 0 &&
          reckon_ring_open(RING(.value_period = 10), &ring) == 0);
    REFUSED(reckon_profile_open(NULL, &second), EBUSY, "already");
    run_in_thread(work, work(NULL));
    insert_records();
    CHECK(reckon_profile_add_records(profile, ring, records, reckon_ring_drain(ring, records, 4096)) == 0);
    REFUSED(reckon_profile_write(profile, "absent/profile"), ENOENT, "absent/profile");
    REFUSED(reckon_profile_write(profile, "/dev/full"), ENOSPC, "/dev/full");
    CHECK(reckon_profile_write(profile, path) == 0);
    write_through_link(profile, path);
    reckon_profile_close(profile);
    work(NULL);
    return reckon_ring_close(ring);
}

int main(int argc, char **argv)
{
    rounds = strtol(argv[1], NULL, 10);
    if (argc == 2) {
        run_in_thread(work, work(NULL));
        if (fork() == 0)
            _exit(work(NULL) != NULL);
        return wait(NULL) < 0;
    }
    if (strcmp(argv[2], "killed") == 0) {
        reckon_region_enter("last");
        spin(rounds);
        raise(SIGKILL);
    }
    if (strcmp(argv[2], "deep") != 0)
        return write_own_profile(argv[2]);
    for (int i = 0; i < 100; i++)
        reckon_region_enter("d");
    for (int i = 0; i < 100; i++)
        reckon_region_leave();
    return work(NULL) != NULL;
}
