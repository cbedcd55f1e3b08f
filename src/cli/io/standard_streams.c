#include "cli/io/standard_streams.h"

#include <fcntl.h>
#include <unistd.h>

void standard_streams_reserve(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC); /* takes the lowest free number */
}
