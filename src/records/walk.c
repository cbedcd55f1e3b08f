#include "records/walk.h"

#include <asm/perf_regs.h>

enum {
    MAX_DEPTH = 1 << 20
};

/* The kernel's registers, in DWARF's order. */
static const uint8_t wide_registers[] = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
    PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
    PERF_REG_X86_R15, PERF_REG_X86_IP};
static const uint8_t narrow_registers[] = {PERF_REG_X86_AX, PERF_REG_X86_CX, PERF_REG_X86_DX,
                                           PERF_REG_X86_BX, PERF_REG_X86_SP, PERF_REG_X86_BP,
                                           PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_IP};

static void load_registers(struct unwind_machine *machine, struct fields values, uint64_t mask)
{
    uint64_t sampled[PERF_REG_X86_64_MAX];
    for (size_t i = 0; i < G_N_ELEMENTS(sampled); i++)
        sampled[i] = mask >> i & 1 ? fields_u64(&values) : 0;
    if (machine->narrow)
        for (size_t i = 0; i < G_N_ELEMENTS(narrow_registers); i++)
            machine->registers[i] = (uint32_t)sampled[narrow_registers[i]];
    else
        for (size_t i = 0; i < G_N_ELEMENTS(wide_registers); i++)
            machine->registers[i] = sampled[wide_registers[i]];
}

static bool arrive(struct walk *walk, bool by_return)
{
    struct place *place =
        modules_user_place(walk->modules, walk->process, unwind_pc(&walk->machine), by_return);
    if (place)
        ARRAY_PUSH(walk->found, (struct activation){place, unwind_sp(&walk->machine)});
    return place != NULL;
}

bool walk_begin(struct walk *walk, struct process *process, const struct sample_record *sample,
                const struct perf_event_attr *attr)
{
    if (!sample->registers.left)
        return false;
    walk->process = process;
    walk->found.count = 0;
    walk->machine = (struct unwind_machine){.narrow = sample->register_abi == PERF_SAMPLE_REGS_ABI_32,
                                            .stack = sample->stack.at,
                                            .stack_size = sample->stack.left};
    load_registers(&walk->machine, sample->registers, attr->sample_regs_user);
    walk->machine.stack_address = unwind_sp(&walk->machine);
    return arrive(walk, false);
}

static bool returns_to_call(struct walk *walk, uint64_t address)
{
    const struct place *place = modules_user_place(walk->modules, walk->process, address, true);
    return place && place->follows_call;
}

/* Stubs and hand-written leaves often lack rules, and have their return address on top of the stack. */
static enum unwind_outcome step_without_rule(struct walk *walk, const struct place *place)
{
    uint64_t top = 0;
    if (walk->found.count == 1 && place->has_code &&
        unwind_load(&walk->machine, unwind_sp(&walk->machine), &top) && returns_to_call(walk, top))
        return unwind_step_from_leaf(&walk->machine);
    return unwind_step_by_frame_pointer(&walk->machine);
}

enum unwind_outcome walk_on(struct walk *walk)
{
    while (walk->found.count < MAX_DEPTH) {
        struct place *place = walk->found.items[walk->found.count - 1].place;
        const struct unwind_rule *rule = place_rule(place);
        enum unwind_outcome outcome =
            rule ? unwind_step(&walk->machine, rule) : step_without_rule(walk, place);
        if (outcome != UNWIND_MOVED)
            return outcome;
        if (!arrive(walk, !rule || !rule->is_signal))
            break;
    }
    return UNWIND_LOST;
}
