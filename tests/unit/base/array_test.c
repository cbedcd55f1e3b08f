#include "base/array.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static size_t after(const size_t *last)
{
    return *last + 1;
}

static void test_an_item_may_be_made_from_another(void **state)
{
    (void)state;
    ARRAY(size_t) numbers = {0};
    ARRAY_PUSH(numbers, 0);
    for (size_t i = 1; i < 1000; i++) {
        const size_t *last = &numbers.items[i - 1];
        assert_int_equal(ARRAY_PUSH(numbers, after(last)), i);
        assert_int_equal(numbers.items[i], i);
    }
    g_free(numbers.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_an_item_may_be_made_from_another)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
