#include "engine/emulate.h"

#include "engine/code/emit.h"
#include "engine/code/guest_memory.h"
#include "engine/code/recovery.h"
#include "engine/kernel/delivery.h"
#include "engine/kernel/processor.h"
#include "engine/kernel/signals.h"
#include "engine/kernel/syscalls.h"
#include "engine/lwp/instructions.h"
#include "engine/runtime/lock.h"
#include "engine/runtime/stream_writer.h"
#include "engine/runtime/sys.h"
#include "engine/runtime/text.h"
#include "engine/valgrind.h"

#define VSYSCALL_PAGE 0xffffffffff600000U

enum {
    USER_CODE_SEGMENT = 0x33,
    FLAGS_FROM_STACK = 0x254dd5,
    MESSAGE_SIZE = 256
};

static void describe(char message[MESSAGE_SIZE], uint64_t pc, const uint8_t *bytes, size_t size,
                     const char *adjective, const char *consequence)
{
    struct text text = text_start(message, MESSAGE_SIZE);
    text_add(&text, adjective);
    text_add(&text, " instruction at 0x");
    text_add_number(&text, pc, 16, 1);
    text_add(&text, ", bytes");
    for (size_t i = 0; i < size; i++) {
        text_add(&text, " ");
        text_add_number(&text, bytes[i], 16, 2);
    }
    text_add(&text, consequence);
}

_Noreturn static void refuse(uint64_t pc, const uint8_t *bytes, size_t size)
{
    char message[MESSAGE_SIZE];
    describe(message, pc, bytes, size, "unsupported",
             ": the engine runs only 64-bit code with flat segments; profile this program by sampling");
    engine_fail(message, 0);
}

static bool protection_fault(struct thread *thread)
{
    delivery_raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
    return false;
}

static bool access_segment_base(struct thread *thread, const struct x86_instruction *instruction)
{
    enum {
        READ_GS = 1,
        WRITE_FS,
        WRITE_GS
    };
    uint64_t *reg = &thread->registers[x86_rm_field(instruction)];
    uint64_t width = instruction->extensions & X86_REX_W ? UINT64_MAX : UINT32_MAX;
    unsigned operation = x86_reg_field(instruction) & 3;
    if (operation == READ_GS) {
        *reg = thread->guest_gs & width;
        return true;
    }
    if (!is_canonical(*reg & width))
        return protection_fault(thread);
    if (operation == WRITE_GS)
        thread->guest_gs = *reg & width;
    else
        __asm__ volatile("wrfsbase %0" : : "r"(*reg & width));
    stream_mark_segments(thread);
    return true;
}

/* Runtimes use iretq and lretq to restore a context, or to serialise, within their own segment. */
static bool return_far(struct thread *thread, const struct x86_instruction *instruction, const uint8_t *bytes)
{
    struct {
        uint64_t pc, segment, flags, sp;
    } frame;
    bool is_interrupt = instruction->form->kind == X86_INTERRUPT_RETURN;
    size_t size = is_interrupt ? sizeof frame : 2 * sizeof(uint64_t);
    if (!guest_read(&frame, thread->registers[X86_RSP], size))
        return protection_fault(thread);
    if (!(instruction->extensions & X86_REX_W) || (uint16_t)frame.segment != USER_CODE_SEGMENT)
        refuse(thread->pc - instruction->length, bytes, instruction->length);
    thread->pc = frame.pc;
    thread->registers[X86_RSP] += size + (uint16_t)x86_immediate(instruction, bytes);
    if (is_interrupt) {
        thread->registers[X86_RSP] = frame.sp;
        thread->flags = (thread->flags & ~(uint64_t)FLAGS_FROM_STACK) | (frame.flags & FLAGS_FROM_STACK);
    }
    return true;
}

/* False when the instruction has not been performed, because a signal comes first. */
static bool perform(struct thread *thread, const struct x86_instruction *instruction, const uint8_t *bytes)
{
    switch (instruction->form->kind) {
    case X86_SYSCALL:
        return valgrind_watch_syscall(thread, syscall_perform);
    case X86_PLAIN:
        valgrind_answer(thread);
        return true;
    case X86_CPUID:
        processor_cpuid(thread);
        return true;
    case X86_XGETBV:
        return processor_xgetbv(thread) || protection_fault(thread);
    case X86_SEGMENT_BASE:
        return access_segment_base(thread, instruction);
    case X86_LWP:
        return lwp_perform(thread, instruction, bytes);
    default:
        return return_far(thread, instruction, bytes);
    }
}

enum x86_kind emulate_last_instruction(struct thread *thread, const struct fragment *fragment)
{
    uint64_t pc = thread->pc;
    size_t offset = pc - fragment->source->address;
    const uint8_t *bytes = fragment->source->code + offset;
    struct x86_instruction instruction;
    x86_decode(bytes, fragment->source->size - offset, &instruction);
    thread->pc += instruction.length;
    if (thread->signal_pending || !perform(thread, &instruction, bytes))
        recovery_undo_last(thread, fragment, pc);
    return instruction.form->kind;
}

/* An undefined opcode raises SIGILL as it would natively. One that only the decoder lacks ends the run. */
static void meet_unknown(struct thread *thread, const struct obstacle *obstacle)
{
    char message[MESSAGE_SIZE];
    describe(message, thread->pc, obstacle->bytes, obstacle->size, "unknown",
             ": the decoder does not know it; build the program for an older processor, or profile it by "
             "sampling");
    engine_lock();
    uint8_t *code = cache_cursor().code;
    memset(code, OPCODE_BREAKPOINT, 2 * (size_t)X86_MAX_LENGTH);
    memcpy(code, obstacle->bytes, obstacle->size);
    signals_probe_instruction(thread, (uint64_t)code, message);
    engine_unlock();
    describe(message, thread->pc, obstacle->bytes, obstacle->size, "unknown",
             ": this processor refuses it too, so the program got SIGILL");
    report(REPORT_NOTICE, message, 0);
    delivery_raise_fault(thread, SIGILL, ILL_ILLOPN, thread->pc);
}

/* The kernel emulates three calls at fixed addresses for very old static programs. */
static bool perform_vsyscall(struct thread *thread)
{
    static const long numbers[] = {SYS_gettimeofday, SYS_time, SYS_getcpu};
    uint64_t *registers = thread->registers;
    uint64_t index = (thread->pc - VSYSCALL_PAGE) / 1024;
    if (index >= 3 || thread->pc % 1024 || !guest_read(&thread->pc, registers[X86_RSP], sizeof thread->pc))
        return false;
    registers[X86_RAX] = (uint64_t)sys(numbers[index], registers[X86_RDI], registers[X86_RSI]);
    registers[X86_RSP] += sizeof thread->pc;
    return true;
}

void emulate_obstacle(struct thread *thread, const struct obstacle *obstacle)
{
    unsigned char resident;
    if (obstacle->kind == OBSTACLE_UNKNOWN)
        meet_unknown(thread, obstacle);
    else if (obstacle->kind == OBSTACLE_UNSUPPORTED)
        refuse(thread->pc, obstacle->bytes, obstacle->size);
    else if (obstacle->kind == OBSTACLE_UNREADABLE)
        delivery_raise_fault(thread, SIGBUS, BUS_ADRERR, obstacle->address);
    else if (!is_canonical(thread->pc))
        protection_fault(thread);
    else if (!perform_vsyscall(thread))
        delivery_raise_fault(thread, SIGSEGV,
                             sys(SYS_mincore, page_down(obstacle->address), 1, &resident) ? SEGV_MAPERR
                                                                                          : SEGV_ACCERR,
                             obstacle->address);
}
