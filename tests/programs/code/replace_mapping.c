// Checks code that is replaced or removed by mremap, a fixed mmap, munmap, mprotect and shmdt.
// build: gcc -O2
#include "generated_code.h"

#include <sys/shm.h>

static char *page;

static char *seal(char *at, int value)
{
    CHECK(at != MAP_FAILED);
    write_stub(at, value);
    CHECK(mprotect(at, PAGE, PROT_RX) == 0 && returns(at, value));
    return at;
}

static void call_page(void)
{
    call_code(page);
}

int main(void)
{
    page = seal(map_pages(1, PROT_RW), 1);
    char *other = seal(map_pages(1, PROT_RW), 2);
    CHECK(mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page && returns(page, 2));
    seal(mmap(other, PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), 3);
    seal(mmap(page, PAGE, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), 4);

    CHECK(mprotect(page, PAGE, PROT_READ) == 0 && status_in_child(call_page) == 128 + SIGSEGV);
    CHECK(mprotect(page, PAGE, PROT_EXEC) == 0 && returns(page, 4));
    CHECK(munmap(page, PAGE) == 0 && status_in_child(call_page) == 128 + SIGSEGV);

    for (int i = 5; i < 7; i++) {
        int segment = shmget(IPC_PRIVATE, PAGE, 0700);
        char *attached = shmat(segment, other, SHM_EXEC | SHM_REMAP);
        CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
        page = seal(attached, i);
    }
    CHECK(shmdt(page) == 0 && status_in_child(call_page) == 128 + SIGSEGV);
    return passed();
}
