// Runs a generated `body` and writes what it saw to standard output. The first argument's first letter says how:
//   once:  one round
//   trap:  one round with the trap flag set, recording the context at every instruction
//   storm: as many rounds as it takes for SIGNALS timer signals to arrive, recording their contexts
// The output is the number of rounds, the final state, then the contexts that lay inside the body. Each state is
// the kernel's first 18 saved registers, XMM0-15 and `memory`. The status is 1 if two rounds ended differently.
#include "asm.inc"

#define SIGNALS 3000
#define MOST_CONTEXTS 100000
#define SIGTRAP 5
#define SIGALRM 14
#define SA_SIGINFO_RESTORER_ONSTACK 0x0c000004
#define TRAP_FLAG 0x100
#define CONTEXT_REGISTERS 40
#define CONTEXT_RIP (CONTEXT_REGISTERS + 16 * 8)
#define CONTEXT_FPSTATE 224
#define FPSTATE_XMM 160
#define STATE_XMM (18 * 8)
#define STATE_MEMORY (STATE_XMM + 256)
#define STATE_SIZE (STATE_MEMORY + 256)
#define SAVED_ORDER r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx

.macro copy from, to, size
    lea \from(%rip), %rsi
    lea \to(%rip), %rdi
    mov $\size, %ecx
    rep movsb
.endm

.macro handle signal
    mov $\signal, %edi
    lea action(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $SYS_rt_sigaction, %eax
    syscall
.endm

function _start
    lea contexts(%rip), %rax
    mov %rax, next_context(%rip)
    lea record_context(%rip), %rax
    mov %rax, action(%rip)
    lea restore(%rip), %rax
    mov %rax, action+16(%rip)
    lea signal_stack(%rip), %rax
    mov %rax, signal_stack_bounds(%rip)
    lea signal_stack_bounds(%rip), %rdi
    xor %esi, %esi
    mov $SYS_sigaltstack, %eax
    syscall
    handle SIGTRAP
    handle SIGALRM

    mov 16(%rsp), %rax
    cmpb $'t', (%rax)
    jne 1f
    movq $TRAP_FLAG, first_flags(%rip)
1:  cmpb $'s', (%rax)
    jne begin_round
    movq $SIGNALS, signals_left(%rip)
    call arm_timer
    jmp begin_round
end _start

function begin_round
    copy initial_memory, memory, 256
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups initial_memory + 15 * \n(%rip), %xmm\n
    .endr
    .set offset, 0
    .irp register, SAVED_ORDER
    mov initial_memory + offset(%rip), %\register
    .set offset, offset + 9
    .endr
    lea stack_top(%rip), %rsp
    pushq first_flags(%rip)
    popf
    jmp body
end begin_round

function end_round
    .set offset, 0
    .irp register, SAVED_ORDER
    mov %\register, this_round + offset(%rip)
    .set offset, offset + 8
    .endr
    pushf
    andq $ARITHMETIC_FLAGS, (%rsp)
    popq this_round + 17 * 8(%rip)
    pushq $0
    popf
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\n, this_round + STATE_XMM + 16 * \n(%rip)
    .endr
    copy memory, this_round + STATE_MEMORY, 256

    incq rounds(%rip)
    cmpq $1, rounds(%rip)
    jne 1f
    copy this_round, final_state, STATE_SIZE
1:  lea this_round(%rip), %rsi
    lea final_state(%rip), %rdi
    mov $STATE_SIZE / 8, %ecx
2:  mov -8(%rsi,%rcx,8), %rax
    cmp -8(%rdi,%rcx,8), %rax
    require e, 1
    dec %ecx
    jnz 2b
    cmpq $0, signals_left(%rip)
    jne begin_round

    lea rounds(%rip), %rsi
3:  mov $1, %edi
    mov next_context(%rip), %rdx
    sub %rsi, %rdx
    mov $SYS_write, %eax
    syscall
    test %rax, %rax
    require ns, 2
    add %rax, %rsi
    cmp %rax, %rdx
    jne 3b
    exit 0
end end_round

function record_context
    mov %edi, %ebx
    lea body(%rip), %rax
    cmp %rax, CONTEXT_RIP(%rdx)
    jb 1f
    lea .Lgenerated_end(%rip), %rax
    cmp %rax, CONTEXT_RIP(%rdx)
    jae 1f
    mov next_context(%rip), %rdi
    lea CONTEXT_REGISTERS(%rdx), %rsi
    mov $STATE_XMM, %ecx
    rep movsb
    andq $ARITHMETIC_FLAGS | DIRECTION_FLAG, -8(%rdi)
    mov CONTEXT_FPSTATE(%rdx), %rsi
    add $FPSTATE_XMM, %rsi
    mov $256, %ecx
    rep movsb
    lea memory(%rip), %rsi
    mov $256, %ecx
    rep movsb
    mov %rdi, next_context(%rip)
1:  cmp $SIGALRM, %ebx
    jne 2f
    decq signals_left(%rip)
    jnz arm_timer
2:  ret
end record_context

// One shot at a time, 8 to 71 microseconds ahead, so that the storm ends however slow its delivery is.
function arm_timer
    mov signals_left(%rip), %eax
    and $63, %eax
    add $8, %eax
    mov %rax, timer+24(%rip)
    xor %edi, %edi
    lea timer(%rip), %rsi
    xor %edx, %edx
    mov $SYS_setitimer, %eax
    syscall
    ret
end arm_timer

function restore
    mov $SYS_rt_sigreturn, %eax
    syscall
end restore

    .data
action: .quad 0, SA_SIGINFO_RESTORER_ONSTACK, 0, 0
signal_stack_bounds: .quad 0, 0, 65536

    .bss
    .balign 64
memory: .skip 256
timer: .skip 32
first_flags: .quad 0
signals_left: .quad 0
next_context: .quad 0
pointer: .quad 0
loop_counts: .skip 4096
signal_stack: .skip 65536
    .skip 4096
stack_top:
this_round: .skip STATE_SIZE
rounds: .quad 0
final_state: .skip STATE_SIZE
contexts: .skip STATE_SIZE * MOST_CONTEXTS

    .text
