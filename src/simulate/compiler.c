#include "simulate/compiler.h"

#include "simulate/emit.h"

#define IN_PREDICTOR(field) IN_THREAD(core.predictor.field)

enum {
    ENTRY_BITS = 4,
    PREFETCH_DISTANCE = 2048, /* the stream comes from another core's cache */
};
_Static_assert(sizeof(struct directory_entry) == 1 << ENTRY_BITS, "generated code indexes directories");

struct job {
    struct code_buffer *buffer;
    uint8_t **at; /* the hot code */
    struct plan *plan;
    const struct model *model;
    const struct step *step;
};

static void call_helper(const struct job *job, uint8_t **at, enum helper helper)
{
    emit_constant(at, X86_RSI, (uint64_t)job->step);
    emit_call(at, job->buffer->helpers[helper]);
}

/* Writes the cold code that branches so far have led to. It rejoins the hot code here. */
static void add_detour(const struct job *job, enum helper helper)
{
    uint8_t **cold = &job->buffer->cold;
    if (helper != HELPER_ACCESS)
        emit_constant(cold, X86_RAX, plan_address(job->plan, job->step));
    if (helper <= HELPER_ACCESS) {
        emit_8(cold, 0xb8 | X86_RDI); /* mov $shape, %edi */
        emit_32(cold, (uint32_t)job->step->kind << 16 | job->step->size);
    }
    call_helper(job, cold, helper);
    emit_jump(cold, *job->at);
}

static void detour_if(const struct job *job, enum condition condition)
{
    emit_branch(job->at, condition, job->buffer->cold);
}

static void stamp_rdx(uint8_t **at)
{
    EMIT(at, "\x49\xff\xc4"); /* inc %r12 */
    EMIT(at, "\x4c\x89\x22"); /* mov %r12, (%rdx) */
}

/* An entry's index gives the low bits of its address, so bits 16 to 47 settle whether it is this line's. */
static void fetch_line(const struct job *job, uint64_t line)
{
    uint64_t address = line * job->model->caches[LEVEL_I1].line;
    uint32_t entry = IN_THREAD(core.instructions.directory) + (line % DIRECTORY_SIZE << ENTRY_BITS);
    if (address >> 48 || !(address >> 16)) {
        emit_jump(job->at, job->buffer->cold);
        return;
    }
    EMIT(job->at, "\x81\xbb"); /* cmpl $bits, entry+2(%rbx) */
    emit_32(job->at, entry + 2);
    emit_32(job->at, (uint32_t)(address >> 16));
    detour_if(job, IF_NOT_EQUAL);
    emit_wide(job->at, WIDE_LOAD, X86_RDX, X86_RBX, entry + offsetof(struct directory_entry, stamp));
    stamp_rdx(job->at);
}

static void add_fetch(const struct job *job)
{
    unsigned line_bits = (unsigned)__builtin_ctz(job->model->caches[LEVEL_I1].line);
    uint64_t address = plan_address(job->plan, job->step);
    uint64_t last = (address + job->step->size - 1) >> line_bits;
    if (job->step->instruction == 0 && address >> line_bits != last)
        fetch_line(job, last - 1);
    fetch_line(job, last);
    add_detour(job, HELPER_FETCH);
}

/* Leaves it in rax. */
static void compute_address(uint8_t **at, const struct stream_access *access)
{
    bool is_small = access->displacement == (int32_t)access->displacement;
    if (access->base && is_small) {
        emit_wide(at, WIDE_LOAD, X86_RAX, X86_RBP, access->base);
    } else {
        emit_constant(at, X86_RAX, (uint64_t)access->displacement);
        if (access->base)
            emit_wide(at, WIDE_ADD, X86_RAX, X86_RBP, access->base);
    }
    int32_t displacement = access->base && is_small ? (int32_t)access->displacement : 0;
    bool is_short = displacement == (int8_t)displacement;
    if (access->index)
        emit_wide(at, WIDE_LOAD, X86_RDX, X86_RBP, access->index);
    if (access->index || displacement) {
        EMIT(at, "\x48\x8d"); /* lea displacement(%rax,%rdx,scale), %rax */
        emit_8(at, (is_short ? 0x40 : 0x80) | (access->index ? 4 : 0));
        if (access->index)
            emit_8(at, access->shift << 6 | X86_RDX << 3);
        emit_bytes(at, &displacement, is_short ? 1 : 4);
    }
    if (access->traits & ACCESS_FS)
        emit_wide(at, WIDE_ADD, X86_RAX, X86_RBX, IN_THREAD(fs_base));
}

/* The distance from the entry's line shows both that it is the right one, and that the access ends in it. */
static void add_access(const struct job *job)
{
    uint8_t **at = job->at;
    uint32_t line_size = job->model->caches[LEVEL_D1].line;
    uint32_t furthest = line_size - job->step->size;
    compute_address(at, &job->plan->block->accesses[job->step->access]);
    EMIT(at, "\x89\xc2\xc1\xea"); /* mov %eax, %edx; shr $bits, %edx */
    emit_8(at, (unsigned)__builtin_ctz(line_size) - ENTRY_BITS);
    EMIT(at, "\x81\xe2"); /* and $mask, %edx */
    emit_32(at, (DIRECTORY_SIZE - 1) << ENTRY_BITS);
    EMIT(at, "\x48\x2b\x84\x13"); /* sub directory(%rbx,%rdx), %rax */
    emit_32(at, IN_THREAD(core.data.directory));
    if (furthest <= INT8_MAX) {
        EMIT(at, "\x48\x83\xf8"); /* cmp $furthest, %rax */
        emit_8(at, furthest);
    } else {
        EMIT(at, "\x48\x3d");
        emit_32(at, furthest);
    }
    detour_if(job, IF_ABOVE);
    EMIT(at, "\x48\x8b\x94\x13"); /* mov directory+8(%rbx,%rdx), %rdx */
    emit_32(at, IN_THREAD(core.data.directory) + offsetof(struct directory_entry, stamp));
    stamp_rdx(at);
    add_detour(job, HELPER_ACCESS);
}

static void add_irregular(const struct job *job)
{
    emit_constant(job->at, X86_RAX, (uint64_t)job->plan);
    EMIT(job->at, "\x48\x89\xea"); /* mov %rbp, %rdx */
    call_helper(job, job->at, HELPER_IRREGULAR);
}

static void count_references(const struct job *job)
{
    uint8_t **at = job->at;
    emit_wide(at, WIDE_LOAD, X86_RDX, X86_RBX, IN_THREAD(core.weight));
    emit_constant(at, X86_RAX, (uint64_t)&job->plan->executions);
    EMIT(at, "\x48\x01\x10"); /* add %rdx, (%rax) */
    for (unsigned kind = 0; kind < REFERENCE_KIND_COUNT; kind++) {
        if (!job->plan->references[kind])
            continue;
        EMIT(at, "\x69\xc2"); /* imul $references, %edx, %eax */
        emit_32(at, job->plan->references[kind]);
        emit_wide(at, WIDE_ADD_TO_MEMORY, X86_RAX, X86_RBX, IN_THREAD(references) + kind * sizeof(uint64_t));
    }
}

/* Leaves before doing anything, unless the next record is an ordinary one that can show a branch's outcome.
 */
static void add_checks(const struct job *job, bool is_indirect)
{
    uint8_t **at = job->at;
    const uint8_t *leave = job->buffer->start;
    EMIT(at, "\x4c\x39\xdd"); /* cmp %r11, %rbp */
    emit_branch(at, IF_ABOVE_OR_EQUAL, leave);
    EMIT(at, "\x44\x39"); /* cmp %r10d, size(%rbp) */
    emit_operand(at, X86_R10, X86_RBP, job->plan->block->record_size);
    emit_branch(at, IF_ABOVE_OR_EQUAL, leave);
    if (job->plan->block->record_size > sizeof(uint32_t)) {
        EMIT(at, "\x0f\x18"); /* prefetcht0 distance(%rbp) */
        emit_operand(at, 1, X86_RBP, PREFETCH_DISTANCE);
    }
    if (!is_indirect)
        return;
    emit_8(at, WIDE_LOAD); /* mov size(%rbp), %eax */
    emit_operand(at, X86_RAX, X86_RBP, job->plan->block->record_size);
    emit_wide(at, WIDE_LOAD, X86_RDX, X86_RBX, IN_THREAD(blocks));
    EMIT(at, "\x48\x83\x3c\xc2\x00"); /* cmpq $0, (%rdx,%rax,8) */
    emit_branch(at, IF_EQUAL, leave);
}

static void add_steps(struct job *job, const struct step *end)
{
    for (job->step = job->plan->steps; job->step < end; job->step++) {
        if (job->step->action == STEP_FETCH)
            add_fetch(job);
        else if (job->step->action == STEP_ACCESS)
            add_access(job);
        else if (job->step->action == STEP_IRREGULAR)
            add_irregular(job);
    }
}

static void load_number(uint8_t **at)
{
    EMIT(at, "\x8b\x4d\x00"); /* mov (%rbp), %ecx */
}

/* See `remember` in model/predictor.c. The key is in rax. */
static void remember_rax(uint8_t **at)
{
    EMIT(at, "\x46\x8d\x2c\xe8"); /* lea (%rax,%r13,8), %r13d */
    EMIT(at, "\x4e\x8d\x34\xf0"); /* lea (%rax,%r14,8), %r14 */
    EMIT(at, "\x4e\x8d\x3c\x78"); /* lea (%rax,%r15,2), %r15 */
}

/* Leaves the perceptron's sum in al. */
static void sum_weights(uint8_t **at, uint64_t address)
{
    static const char load_history[HISTORY_COUNT][6] = {
        "\x4c\x89\xea\x48\xc1\xea", /* mov %r13, %rdx; shr $bits, %rdx */
        "\x4c\x89\xf2\x48\xc1\xea",
        "\x4c\x89\xfa\x48\xc1\xea",
    };
    EMIT(at, "\x0f\xb6\x83"); /* movzbl bias(%rbx), %eax */
    emit_32(at, IN_PREDICTOR(biases) + predictor_bias_index(address));
    EMIT(at, "\xa8\x01"); /* test $1, %al */
    uint8_t *one_way = emit_skip(at, IF_NOT_EQUAL);
    for (unsigned i = 0; i < HISTORY_COUNT; i++) {
        emit_bytes(at, load_history[i], sizeof load_history[i]);
        emit_8(at, (i ? 64 : 32) - WEIGHT_BITS);
        EMIT(at, "\x02\x84\x13"); /* add weights(%rbx,%rdx), %al */
        emit_32(at, IN_PREDICTOR(weights) + (i << (WEIGHT_BITS + 1)) +
                        predictor_weight_offset(predictor_key(address)));
    }
    emit_landing(at, one_way);
}

static void follow_perceptron(const struct job *job, bool taken)
{
    emit_8(job->at, 0x3c); /* cmp $threshold, %al */
    emit_8(job->at, (unsigned)(taken ? PERCEPTRON_THRESHOLD : -PERCEPTRON_THRESHOLD));
    detour_if(job, taken ? IF_LESS_OR_EQUAL : IF_GREATER_OR_EQUAL);
    if (taken) {
        emit_constant(job->at, X86_RAX, predictor_key(plan_address(job->plan, job->step)));
        remember_rax(job->at);
    }
}

static void follow_counter(const struct job *job, bool taken)
{
    uint64_t row = plan_address(job->plan, job->step) % (1 << COUNTER_ADDRESS_BITS);
    EMIT(job->at, "\x42\x80\xbc\x2b"); /* cmpb $saturated, counters(%rbx,%r13) */
    emit_32(job->at, IN_PREDICTOR(counters) + (row << COUNTER_HISTORY_BITS));
    emit_8(job->at, taken ? COUNTER_MAX : 0);
    detour_if(job, IF_NOT_EQUAL);
    EMIT(job->at, "\x47\x8d\x6c\x2d"); /* lea taken(%r13,%r13), %r13d */
    emit_8(job->at, taken);
    EMIT(job->at, "\x41\x83\xe5"); /* and $mask, %r13d */
    emit_8(job->at, (1 << COUNTER_HISTORY_BITS) - 1);
}

static void add_outcome(const struct job *job, bool taken)
{
    if (taken)
        load_number(job->at);
    if (job->model->is_cachegrind)
        follow_counter(job, taken);
    else
        follow_perceptron(job, taken);
    add_detour(job, taken ? HELPER_TAKEN : HELPER_FELL);
    emit_dispatch(job->at);
}

static void add_conditional(const struct job *job)
{
    uint8_t **at = job->at;
    if (!job->model->is_cachegrind)
        sum_weights(at, plan_address(job->plan, job->step));
    EMIT(at, "\x81\xc1"); /* add $fall_through, %ecx */
    emit_32(at, job->plan->block->fall_through);
    EMIT(at, "\x3b\x4d\x00"); /* cmp (%rbp), %ecx */
    uint8_t *taken = emit_skip(at, IF_NOT_EQUAL);
    add_outcome(job, false);
    emit_landing(at, taken);
    add_outcome(job, true);
}

/* For a branch with several targets: see `consult_paths` in model/predictor.c. The target is in rdx. */
static void follow_path(const struct job *job, uint64_t key, uint32_t last)
{
    uint8_t **at = job->at;
    emit_wide(at, 0x83, 7, X86_RBX, last); /* cmpq $0, last(%rbx) */
    emit_8(at, 0);
    detour_if(job, IF_EQUAL);
    emit_constant(at, X86_RAX, key);
    EMIT(at, "\x4c\x01\xf0");             /* add %r14, %rax */
    EMIT(at, "\x48\x89\xc6\x48\xc1\xee"); /* mov %rax, %rsi; shr $bits, %rsi */
    emit_8(at, 64 - TARGET_BITS);
    EMIT(at, "\x48\xc1\xe8\x20"); /* shr $32, %rax */
    EMIT(at, "\x39\x84\xf3");     /* cmp %eax, entries+4(%rbx,%rsi,8) */
    emit_32(at, IN_PREDICTOR(path_targets[1]) + 4);
    detour_if(job, IF_NOT_EQUAL);
    EMIT(at, "\x39\x94\xf3"); /* cmp %edx, entries(%rbx,%rsi,8) */
    emit_32(at, IN_PREDICTOR(path_targets[1]));
    detour_if(job, IF_NOT_EQUAL);
    emit_constant(at, X86_RAX, PREDICTOR_MULTIPLIER);
    EMIT(at, "\x48\x0f\xaf\xc2"); /* imul %rdx, %rax */
    remember_rax(at);
}

static void add_indirect(const struct job *job)
{
    uint8_t **at = job->at;
    uint64_t address = plan_address(job->plan, job->step);
    uint64_t key = predictor_key(address);
    uint64_t index = job->model->is_cachegrind ? address % LAST_TARGET_COUNT : predictor_target_index(key);
    uint32_t last = IN_PREDICTOR(last_targets) + index * sizeof(uint64_t);
    load_number(at);
    emit_wide(at, WIDE_LOAD, X86_RDX, X86_RBX, IN_THREAD(blocks));
    EMIT(at, "\x48\x8b\x14\xca"); /* mov (%rdx,%rcx,8), %rdx */
    emit_wide(at, WIDE_LOAD, X86_RDX, X86_RDX, offsetof(struct stream_block, address));
    emit_wide(at, WIDE_COMPARE, X86_RDX, X86_RBX, last);
    if (job->model->is_cachegrind) {
        detour_if(job, IF_NOT_EQUAL);
    } else {
        uint8_t *same = emit_skip(at, IF_EQUAL);
        follow_path(job, key, last);
        emit_landing(at, same);
    }
    add_detour(job, HELPER_INDIRECT);
    emit_dispatch(at);
}

void compile(struct code_buffer *buffer, struct plan *plan, const struct simulator_options *options)
{
    if (!code_buffer_has_room(buffer))
        return;
    struct job job = {buffer, &buffer->hot, plan, .model = &options->model};
    const struct step *end = plan->steps + plan->step_count;
    const struct step *branch = plan->step_count && end[-1].action == STEP_BRANCH ? end - 1 : NULL;
    plan->code = (uint32_t)(buffer->hot - buffer->start);

    add_checks(&job, branch && branch->kind == REFERENCE_INDIRECT);
    add_steps(&job, branch ? branch : end);
    if (options->counts_references && plan->block->instruction_count)
        count_references(&job);
    emit_wide(job.at, WIDE_LEA, X86_RBP, X86_RBP, plan->block->record_size);
    if (!branch) {
        load_number(job.at);
        emit_dispatch(job.at);
    } else if (branch->kind == REFERENCE_CONDITIONAL) {
        add_conditional(&job);
    } else {
        add_indirect(&job);
    }
}
