// Walks a list whose nodes are scattered. -DMENDED links them in order.
// build: gcc -O2 -g
enum {
    COUNT = 1 << 17
};
static struct node {
    struct node *next;
    long payload[7];
} nodes[COUNT];

__attribute__((noipa)) static long hot(const struct node *node)
{
    long sum = 0;
    for (int i = 0; i < 10 * COUNT; i++) {
        sum += node->payload[0]; // fault
        node = node->next;       // fault
    }
    return sum;
}

int main(void)
{
    for (unsigned i = 0; i < COUNT; i++)
#ifdef MENDED
        nodes[i].next = &nodes[(i + 1) % COUNT];
#else
        nodes[i].next = &nodes[(i * 1664525 + 1013904223) % COUNT];
#endif
    return (int)hot(nodes);
}
