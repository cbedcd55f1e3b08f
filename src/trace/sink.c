#include "trace/sink.h"

#include "base/gradual_file.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* With no earlier file to lose, the trace is in place from the start, and so outlasts a killed reckon. */
static bool begin(struct gradual_file *file)
{
    return gradual_file_begin(file) && (gradual_file_spares_earlier(file) || gradual_file_show(file));
}

size_t sink_write(struct sink *sink, const void *bytes, size_t size)
{
    if (sink->file && !sink->size && !sink->failure && !begin(sink->file))
        sink->failure = errno;
    size_t done = 0;
    while (done < size && !sink->failure) {
        ssize_t written = write(sink->descriptor, (const char *)bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* the program may have made a shared stream non-blocking */
            poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            sink->failure = errno;
    }
    sink->size += done;
    return done;
}

bool sink_retract(struct sink *sink, uint64_t count)
{
    off_t end = lseek(sink->descriptor, -(off_t)count, SEEK_CUR);
    if (end < 0 || ftruncate(sink->descriptor, end) != 0)
        return false;
    sink->size -= count;
    return true;
}

void sink_write_lines(struct sink *sink, const char *text, size_t size)
{
    size_t done = sink_write(sink, text, size);
    if (done == size || !done)
        return;
    const char *last = memrchr(text, '\n', done);
    sink_retract(sink, last ? (size_t)(text + done - (last + 1)) : done);
}
