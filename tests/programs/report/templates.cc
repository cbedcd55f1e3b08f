// Spends its time in library code that is inlined into a function with a long name, and copies strings.
// build: g++ -O2 -g
#include <map>
#include <string>
#include <vector>

namespace shop
{
template <class Key> struct Tally {
    std::map<Key, long> counts;

    void add(const Key &key)
    {
        counts[key]++;
    }

    template <class Test> __attribute__((noipa)) long sum_if(const std::vector<Key> &keys, Test test) const
    {
        long total = 0;
        for (Key key : keys) // NOLINT(performance-for-range-copy): the copy is what advice finds
            if (test(key))
                total += counts.at(key);
        return total;
    }
};
} // namespace shop

int main()
{
    shop::Tally<std::string> tally;
    std::vector<std::string> keys;
    for (int i = 0; i < 500; i++) {
        keys.push_back("customer-number-" + std::to_string(i));
        tally.add(keys.back());
    }
    long sum = 0;
    for (int round = 0; round < 100; round++)
        sum += tally.sum_if(keys, [](const std::string &key) { return key.back() == '0'; });
    return sum != 5000;
}
