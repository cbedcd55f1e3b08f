// Checks that flags which a block's successor used to overwrite are intact once it is patched to read them.
// build: gcc -O2
#include "generated_code.h"

int main(void)
{
    /* The comparison and the jump stay read-only. Only their successor, on the next page, changes. */
    static const uint8_t head[] = {0x31, 0xc0, 0x39, 0xff,
                                   0xeb, 0x00, 0xeb, 0x00};       /* xor; cmp %edi,%edi; jmp; jmp */
    static const uint8_t overwrites[] = {0x83, 0xc0, 0x05, 0xc3}; /* add $5,%eax; ret */
    static const uint8_t reads[] = {0x0f, 0x94, 0xc0, 0xc3};      /* sete %al; ret */
    for (int toggling = 0; toggling < 2; toggling++) {
        char *successor = map_pages(2, PROT_RW) + PAGE;
        char *entry = memcpy(successor - sizeof head, head, sizeof head);
        CHECK(mprotect(successor - PAGE, PAGE, PROT_RX) == 0);
        for (int i = 0; i < 6; i++) {
            CHECK((!toggling && i) || mprotect(successor, PAGE, toggling ? PROT_RW : PROT_RWX) == 0);
            memcpy(successor, i % 2 ? reads : overwrites, sizeof reads);
            CHECK(!toggling || mprotect(successor, PAGE, PROT_RX) == 0);
            CHECK(returns(entry, i % 2 ? 1 : 5));
        }
    }
    return passed();
}
