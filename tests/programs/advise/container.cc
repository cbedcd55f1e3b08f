// Grows a new vector for every item. -DMENDED reuses one.
// build: g++ -O2 -g
#include <vector>

extern "C" __attribute__((noipa)) long hot(int count)
{
    long sum = 0;
    std::vector<long> items;
    for (int i = 0; i < count; i++) {
#ifdef MENDED
        items.clear();
#else
        items = std::vector<long>();
#endif
        for (int j = 0; j < 5; j++)
            items.push_back(sum ^ j); // fault
        sum += items[i % 4] % 8;
    }
    return sum;
}

int main()
{
    return hot(50000) < 0;
}
