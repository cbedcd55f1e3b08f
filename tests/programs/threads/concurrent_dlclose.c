// Checks that counts stay exact in threads that load and unload a library at the same time.
// build: gcc -O2 -pthread
// libraries: support/plugin_one.c
// instructions: spin=400200 plugin_one=400
#include "check.h"

#include <dlfcn.h>
#include <pthread.h>

static void *work(void *path)
{
    for (int i = 0; i < 50; i++) {
        void *library = dlopen(path, RTLD_NOW);
        CHECK(library);
        int (*function)(void) = dlsym(library, "plugin_one");
        CHECK(function && function() == 1 && dlclose(library) == 0);
        spin(1000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[4];
    CHECK(argc == 2);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work, argv[1]) == 0);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    return passed();
}
