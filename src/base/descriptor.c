#include "base/descriptor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

size_t descriptor_write_until_error(int descriptor, const void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* the profiled program may leave a shared stream non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    return done;
}

/* The signals are not ignored for good, because a program started later would inherit that. */
bool descriptor_write(int descriptor, const void *bytes, size_t size)
{
    sigset_t fatal;
    sigset_t before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);
    bool written = descriptor_write_until_error(descriptor, bytes, size) == size;
    int cause = errno;
    if (!written)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return written;
}
