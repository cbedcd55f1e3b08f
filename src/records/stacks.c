/*
 * The kernel copies only the top of a stack. To keep the root of a deeper one, the walk goes on in the
 * running thread's own memory, provided that the frame at which the copy ended is still there. Failing
 * that, it joins the thread's last whole stack where they share a frame, or else hangs, below a gap, from
 * the outer frames that most of the thread's stacks have had.
 */
#include "records/stacks.h"

#include "records/frames.h"
#include "records/process_memory.h"
#include "records/walk.h"

#include <inttypes.h>

struct known_activation {
    struct activation activation;
    uint32_t frame;
    uint64_t since; /* how many whole stacks came before the first that had it */
};

struct history {
    ARRAY(struct known_activation) last; /* the last whole stack, outermost first */
    uint64_t round;                      /* in which its outer part was read */
    uint64_t whole_count, gap_count;
};

struct stacks {
    struct profile *profile;
    struct modules *modules;
    const struct record_origin *origin;
    struct frame_index frames;
    GHashTable *histories; /* by thread */
    struct walk walk;
    ARRAY(uint32_t) sites; /* of the sample, innermost first, other than those of the walk */
    uint64_t round;
    uint64_t walked, completed_later, with_gap, ended_early;
    struct stack_window window;
};

static void free_history(void *data)
{
    struct history *history = data;
    g_free(history->last.items);
    g_free(history);
}

struct stacks *stacks_new(struct profile *profile, struct modules *modules,
                          const struct record_origin *origin)
{
    struct stacks *stacks = g_new0(struct stacks, 1);
    stacks->profile = profile;
    stacks->modules = stacks->walk.modules = modules;
    stacks->origin = origin;
    stacks->frames = frame_index_new(profile);
    stacks->histories = g_hash_table_new_full(NULL, NULL, NULL, free_history);
    return stacks;
}

void stacks_free(struct stacks *stacks)
{
    frame_index_clear(&stacks->frames);
    g_hash_table_unref(stacks->histories);
    g_free(stacks->walk.found.items);
    g_free(stacks->sites.items);
    g_free(stacks);
}

void stacks_forget(struct stacks *stacks, const struct thread *thread)
{
    g_hash_table_remove(stacks->histories, thread);
}

void stacks_next_round(struct stacks *stacks)
{
    stacks->round++;
}

static struct history *history_of(struct stacks *stacks, const struct thread *thread)
{
    struct history *history = g_hash_table_lookup(stacks->histories, thread);
    if (!history) {
        history = g_new0(struct history, 1);
        g_hash_table_insert(stacks->histories, (void *)thread, history);
    }
    return history;
}

static uint32_t descend(struct stacks *stacks, uint32_t parent, struct place *place)
{
    return frame_index_find(&stacks->frames, parent, modules_site(stacks->modules, place));
}

/* The frame of the walk's innermost caller, with its outermost one under `parent`. */
static uint32_t descend_callers(struct stacks *stacks, uint32_t parent)
{
    for (size_t i = stacks->walk.found.count - 1; i > 0; i--)
        parent = descend(stacks, parent, stacks->walk.found.items[i].place);
    return parent;
}

/* The same below the first `depth` frames of the history, which then becomes this stack. */
static uint32_t continue_history(struct stacks *stacks, struct history *history, size_t depth)
{
    uint32_t frame = depth ? history->last.items[depth - 1].frame : PROFILE_NONE;
    for (size_t i = stacks->walk.found.count - 1; i > 0; i--, depth++) {
        struct activation activation = stacks->walk.found.items[i];
        if (depth < history->last.count && history->last.items[depth].activation.place == activation.place) {
            history->last.items[depth].activation = activation;
        } else {
            history->last.count = depth;
            struct known_activation known = {activation, descend(stacks, frame, activation.place),
                                             history->whole_count};
            ARRAY_PUSH(history->last, known);
        }
        frame = history->last.items[depth].frame;
    }
    history->whole_count++;
    return frame;
}

/* The depth in the history of the walk's outermost activation, or SIZE_MAX. */
static size_t find_shared(const struct stacks *stacks, const struct history *history)
{
    struct activation wanted = stacks->walk.found.items[stacks->walk.found.count - 1];
    for (size_t low = 0, high = history->last.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct activation known = history->last.items[middle].activation;
        if (known.stack_pointer == wanted.stack_pointer)
            return known.place == wanted.place ? middle : SIZE_MAX;
        if (known.stack_pointer > wanted.stack_pointer)
            low = middle + 1;
        else
            high = middle;
    }
    return SIZE_MAX;
}

static bool walk_on_live(struct stacks *stacks, const struct thread *thread)
{
    struct walk *walk = &stacks->walk;
    size_t copied = walk->found.count;
    size_t word = unwind_word_size(&walk->machine);
    uint64_t return_address = 0;
    stacks->window.tid = thread->tid;
    stacks->window.size = 0;
    if (copied > 1 && place_rule(walk->found.items[copied - 2].place) &&
        !place_rule(walk->found.items[copied - 2].place)->is_signal &&
        !(stack_window_read(&stacks->window, unwind_sp(&walk->machine) - word, &return_address, word) &&
          return_address == unwind_pc(&walk->machine)))
        return false;
    walk->machine.read_beyond = stack_window_read;
    walk->machine.context = &stacks->window;
    /* Stale memory often holds a zero where a return address was, so only a rule can vouch for a root. */
    if (walk_on(walk) == UNWIND_ROOT) {
        const struct unwind_rule *rule = place_rule(walk->found.items[walk->found.count - 1].place);
        if (rule && rule->is_outermost)
            return true;
    }
    walk->found.count = copied;
    return false;
}

/*
 * The innermost frame above the walk whose function most of the thread's stacks have had. The first frame
 * that has not lasted is still of that function, as the same call led to it.
 */
static uint32_t lasting_frame(const struct stacks *stacks, const struct history *history)
{
    uint64_t cut = stacks->walk.found.items[stacks->walk.found.count - 1].stack_pointer;
    uint32_t frame = PROFILE_NONE;
    for (size_t i = 0; i < history->last.count && history->last.items[i].activation.stack_pointer > cut;
         i++) {
        const struct known_activation *known = &history->last.items[i];
        bool lasted = 2 * (history->whole_count - known->since) > history->whole_count + history->gap_count;
        if (lasted || i > 0)
            frame = known->frame;
        if (!lasted)
            break;
    }
    return frame;
}

static uint32_t add_deep_stack(struct stacks *stacks, struct history *history, const struct thread *thread)
{
    bool live = stacks->origin->live;
    size_t shared = find_shared(stacks, history);
    bool is_fresh = shared != SIZE_MAX && history->round == stacks->round;
    if (live && !is_fresh && walk_on_live(stacks, thread))
        shared = 0;
    if (shared == SIZE_MAX) {
        stacks->with_gap++;
        history->gap_count++;
        uint32_t root = live ? lasting_frame(stacks, history) : PROFILE_NONE;
        return descend_callers(stacks, descend(stacks, root, modules_gap_place(stacks->modules)));
    }
    stacks->completed_later++;
    history->round = stacks->round;
    return continue_history(stacks, history, shared);
}

/* Returns the frame of the caller of the walk's innermost activation. */
static uint32_t add_user_callers(struct stacks *stacks, const struct thread *thread,
                                 const struct sample_record *sample)
{
    struct history *history = history_of(stacks, thread);
    enum unwind_outcome outcome = walk_on(&stacks->walk);
    stacks->walked++;
    /* The kernel stops copying at a page that was never touched, as in a large frame. */
    if (outcome == UNWIND_CUT && (sample->stack_is_full || stacks->origin->live))
        return add_deep_stack(stacks, history, thread);
    stacks->ended_early += outcome != UNWIND_ROOT;
    if (outcome != UNWIND_ROOT)
        return descend_callers(stacks, PROFILE_NONE);
    return continue_history(stacks, history, 0);
}

static struct place *place_in(struct stacks *stacks, struct process *process, uint64_t context,
                              uint64_t address, bool is_return)
{
    if (context == PERF_CONTEXT_KERNEL)
        return modules_kernel_place(stacks->modules, address, is_return);
    return context == PERF_CONTEXT_USER ? modules_user_place(stacks->modules, process, address, is_return)
                                        : NULL;
}

static uint64_t context_of(const struct sample_record *sample)
{
    if (sample->mode == PERF_RECORD_MISC_KERNEL)
        return PERF_CONTEXT_KERNEL;
    return sample->mode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_GUEST;
}

static void push_site(struct stacks *stacks, struct place *place)
{
    uint32_t site = modules_site(stacks->modules, place);
    ARRAY_PUSH(stacks->sites, site);
}

/* Each context's first address is where it was interrupted. The sample's own is more precise. */
static void push_chain(struct stacks *stacks, struct process *process, const struct sample_record *sample,
                       bool with_user)
{
    uint64_t context = context_of(sample);
    bool is_return = false;
    for (struct fields chain = sample->chain; chain.left;) {
        uint64_t address = fields_u64(&chain);
        if (address >= PERF_CONTEXT_MAX) {
            context = address;
            is_return = false;
            continue;
        }
        if (context == PERF_CONTEXT_USER && !with_user)
            return;
        struct place *place = place_in(stacks, process, context, address, is_return);
        if (!place && is_return) /* the frame pointer held something else */
            return;
        if (place && (is_return || context != context_of(sample)))
            push_site(stacks, place);
        is_return = true;
    }
}

/* In call stack mode, the last branch records are the calls that have not returned. */
static void push_recorded_calls(struct stacks *stacks, struct process *process, struct fields branches)
{
    while (branches.left) {
        struct fields entry = fields_take(&branches, 1, sizeof(struct perf_branch_entry));
        struct place *place = modules_user_place(stacks->modules, process, fields_u64(&entry), false);
        if (place)
            push_site(stacks, place);
    }
}

uint32_t stacks_add(struct stacks *stacks, const struct thread *thread, const struct sample_record *sample,
                    const struct perf_event_attr *attr)
{
    struct process *process = thread->process;
    struct place *leaf = place_in(stacks, process, context_of(sample), sample->address, false);
    stacks->sites.count = 0;
    push_site(stacks, leaf ? leaf : modules_unknown_place(stacks->modules, sample->address));

    bool can_walk = (attr->sample_type & PERF_SAMPLE_STACK_USER) && !stacks->origin->other_architecture &&
                    walk_begin(&stacks->walk, process, sample, attr);
    bool has_calls = sample->branches.left && (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
    push_chain(stacks, process, sample, !can_walk && !has_calls);
    uint32_t frame = PROFILE_NONE;
    if (can_walk) {
        if (sample->mode != PERF_RECORD_MISC_USER)
            push_site(stacks, stacks->walk.found.items[0].place);
        frame = add_user_callers(stacks, thread, sample);
    } else if (has_calls) {
        push_recorded_calls(stacks, process, sample->branches);
    }
    for (size_t i = stacks->sites.count; i-- > 0;)
        frame = frame_index_find(&stacks->frames, frame, stacks->sites.items[i]);
    return frame;
}

void stacks_finish(struct stacks *stacks)
{
    uint64_t negligible = 1 + stacks->walked / 100;
    if (stacks->completed_later > negligible)
        profile_add_notice(stacks->profile,
                           "%" PRIu64 " of %" PRIu64
                           " stacks were deeper than the kernel's copy; their outer "
                           "frames are those that the thread had at about the same time",
                           stacks->completed_later, stacks->walked);
    if (stacks->with_gap > negligible)
        profile_add_notice(stacks->profile,
                           "%" PRIu64 " of %" PRIu64
                           " stacks were too deep to be kept whole; " PROFILE_GAP_NAME
                           " stands for their missing frames",
                           stacks->with_gap, stacks->walked);
    if (stacks->ended_early > negligible)
        profile_add_notice(stacks->profile,
                           "%" PRIu64 " of %" PRIu64
                           " stacks end early, in code that is missing or has neither "
                           "unwind tables nor frame pointers",
                           stacks->ended_early, stacks->walked);
}
