/* Time in the allocator. */
#include "advise/rules.h"
#include "advise/service.h"

static const struct service allocator = {
    .name = "the allocator",
    /* A name that ends in "alloc", such as xmalloc, is taken for a wrapper. */
    .entries = "^((__rustc::)?\\w*[aA]lloc(_zeroed)?|(__libc_|posix_)?memalign|(__)?strn?dup|"
               "runtime\\.(newobject|makeslice))$|^operator new",
    .helpers =
        "^(_*(GI_)?_*(libc_)?c?free|_int_\\w+|malloc_consolidate|unlink_chunk|tcache_\\w+|alloc_perturb|"
        "(je|tc|mi|_mi)_\\w+|(__rustc::)?__r(ust|dl)_dealloc)$|"
        "^operator delete|^runtime\\.mallocgc|^tcmalloc::",
    .least_share = 0.2,
    .kind = "allocation",
    .title = "Allocator churn",
    .suggestion = "Reuse one buffer, reserve a container's room in advance, keep small objects on the stack, "
                  "or take them from an arena.",
};

void find_allocator_churn(struct study *study)
{
    blame_service_callers(study, &allocator);
}
