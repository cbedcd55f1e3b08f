# A million lines in a fixed random order.
BEGIN {
    x = 1
    for (i = 0; i < 1000000; i++) {
        x = x * 48271 % 2147483647
        printf "%010d row %d\n", x, i
    }
}
