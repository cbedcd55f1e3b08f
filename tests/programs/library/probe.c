// Prints an event's source, or why it has none. Usage: probe EVENT
#include <reckon/reckon.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static const char *const names[] = {"", "hardware", "kernel", "exact", "simulated"};
    enum reckon_source source;
    puts(reckon_event_probe(argv[argc - 1], &source) ? reckon_error_message() : names[source]);
    return 0;
}
