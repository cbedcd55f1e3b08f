def f(d, k):
    d[k] = d.get(k, 0) + 1


def g(i):
    return "k" + str(i * 7919 % 5003)


def main():
    d = {}
    for i in range(2500000):
        f(d, g(i))
    print(len(d))


main()
