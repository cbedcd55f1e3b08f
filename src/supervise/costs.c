#include "supervise/costs.h"

const char *const exact_event_names[EXACT_EVENT_COUNT] = {
    "instructions",   "loads", "stores",         "branches", "conditional-branches",
    "taken-branches", "calls", "rep-iterations", "flops",
};

void costs_add(const struct x86_instruction *instruction, struct activity activity,
               uint64_t costs[EXACT_EVENT_COUNT])
{
    const struct x86_form *form = instruction->form;
    bool repeated = x86_is_repeated(instruction);
    bool masked = x86_is_masked(instruction);
    uint64_t accesses =
        repeated || (masked && (form->traits & X86_LANE_ACCESS)) ? activity.work : activity.executions;
    costs[EXACT_INSTRUCTIONS] += activity.executions;
    costs[EXACT_LOADS] += accesses * form->loads;
    costs[EXACT_STORES] += accesses * form->stores;
    costs[EXACT_REP_ITERATIONS] += repeated ? activity.work : 0;
    costs[EXACT_FLOPS] += (masked ? activity.work : activity.executions * form->lanes) * form->flops_per_lane;
    if (form->kind == X86_BRANCH || form->kind == X86_COUNT_BRANCH) {
        costs[EXACT_BRANCHES] += activity.executions;
        costs[EXACT_CONDITIONAL_BRANCHES] += activity.executions;
        costs[EXACT_TAKEN_BRANCHES] += activity.taken;
    } else if (form->kind >= X86_JUMP && form->kind <= X86_INTERRUPT_RETURN) {
        costs[EXACT_BRANCHES] += activity.executions;
        costs[EXACT_TAKEN_BRANCHES] += activity.executions;
        costs[EXACT_CALLS] +=
            form->kind == X86_CALL || form->kind == X86_CALL_INDIRECT ? activity.executions : 0;
    }
}
