// Evaluates a random expression tree: little but virtual calls and returns.
#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <random>

struct Node {
    virtual ~Node() = default;
    virtual uint64_t evaluate(uint64_t x) const = 0;
};

struct Variable : Node {
    uint64_t evaluate(uint64_t x) const override
    {
        return x;
    }
};

struct Constant : Node {
    uint64_t value;
    explicit Constant(uint64_t initial) : value(initial)
    {
    }
    uint64_t evaluate(uint64_t) const override
    {
        return value;
    }
};

static std::unique_ptr<Node> grow(std::minstd_rand &random, int depth);

template <typename Operation> struct Binary : Node {
    std::unique_ptr<Node> left, right;
    Binary(std::minstd_rand &random, int depth) : left(grow(random, depth)), right(grow(random, depth))
    {
    }
    uint64_t evaluate(uint64_t x) const override
    {
        return Operation()(left->evaluate(x), right->evaluate(x));
    }
};

static std::unique_ptr<Node> grow(std::minstd_rand &random, int depth)
{
    switch (depth ? 2 + random() % 4 : random() % 2) {
    case 0:
        return std::make_unique<Variable>();
    case 1:
        return std::make_unique<Constant>(random());
    case 2:
        return std::make_unique<Binary<std::plus<>>>(random, depth - 1);
    case 3:
        return std::make_unique<Binary<std::minus<>>>(random, depth - 1);
    case 4:
        return std::make_unique<Binary<std::multiplies<>>>(random, depth - 1);
    default:
        return std::make_unique<Binary<std::bit_xor<>>>(random, depth - 1);
    }
}

int main()
{
    std::minstd_rand random;
    auto tree = grow(random, 9);
    uint64_t sum = 0;
    for (uint64_t x = 0; x < 100000; x++)
        sum += tree->evaluate(x);
    std::printf("%lu\n", sum);
}
