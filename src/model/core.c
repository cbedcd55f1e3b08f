#include "model/core.h"

#include <string.h>

void core_init(struct core *core, const struct model *model)
{
    core->weight = 1;
    core->is_cachegrind = model->is_cachegrind;
    first_level_init(&core->instructions, model->caches[LEVEL_I1]);
    first_level_init(&core->data, model->caches[LEVEL_D1]);
    cache_init(&core->second, model->caches[LEVEL_L2]);
    cache_init(&core->last, model->caches[LEVEL_LL]);
    cache_init(&core->tlb, model->tlb);
}

void core_clear(struct core *core)
{
    first_level_clear(&core->instructions);
    first_level_clear(&core->data);
    cache_clear(&core->second);
    cache_clear(&core->last);
    cache_clear(&core->tlb);
}

void core_forget(struct core *core, const struct model *model)
{
    core_settle(core);
    core_clear(core);
    uint64_t weight = core->weight;
    memset(&core->predictor, 0, sizeof core->predictor);
    memset(core->instructions.directory, 0, sizeof core->instructions.directory);
    memset(core->data.directory, 0, sizeof core->data.directory);
    core_init(core, model);
    core->weight = weight;
}

static void charge(struct misses *account, struct misses misses)
{
    account->first += misses.first;
    account->last += misses.last;
    account->tlb += misses.tlb;
}

void core_settle(struct core *core)
{
    for (const struct queued_miss *miss = core->queue; miss < core->queue + core->queued; miss++) {
        struct misses misses = {.first = core->weight};
        if (!core->second.tags || cache_access(&core->second, miss->address, miss->size))
            misses.last = core->weight * cache_access(&core->last, miss->address, miss->size);
        if (core->tlb.tags && miss->kind != REFERENCE_FETCH)
            misses.tlb = core->weight * cache_access(&core->tlb, miss->address, miss->size);
        charge(miss->account, misses);
        charge(&core->totals[miss->kind], misses);
    }
    core->queued = 0;
}

void core_conditional(struct core *core, uint64_t address, bool taken, struct misses *account)
{
    bool wrong = core->is_cachegrind ? cachegrind_conditional(&core->predictor, address, taken)
                                     : perceptron_conditional(&core->predictor, address, taken);
    account->first += core->weight * wrong;
    core->totals[REFERENCE_CONDITIONAL].first += core->weight * wrong;
}

void core_indirect(struct core *core, uint64_t address, uint64_t target, struct misses *account)
{
    bool wrong = core->is_cachegrind ? cachegrind_indirect(&core->predictor, address, target)
                                     : perceptron_indirect(&core->predictor, address, target);
    account->first += core->weight * wrong;
    core->totals[REFERENCE_INDIRECT].first += core->weight * wrong;
}
