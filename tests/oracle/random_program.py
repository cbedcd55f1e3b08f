"""Writes a seeded random assembly program for random_driver.inc to run. As a script: random_program.py SEED.

The program always ends and never faults. A register that held an address is overwritten straight afterwards, so
the final state is the same wherever the program is loaded.
"""

import random
import struct
import sys
from pathlib import Path

# By width: 64, 32, 16 and 8 bits.
REGISTERS = [(f"%r{x}x", f"%e{x}x", f"%{x}x", f"%{x}l") for x in "abcd"]
REGISTERS += [(f"%r{x}", f"%e{x}", f"%{x}", f"%{x}l") for x in ("si", "di", "bp")]
REGISTERS += [(f"%r{n}", f"%r{n}d", f"%r{n}w", f"%r{n}b") for n in range(8, 16)]
# Translators favour these as scratch.
FAVOURED = [names for names in REGISTERS if names[0] in ("%rax", "%rcx", "%r11", "%r15")]
SUFFIXES = "qlwb"
CONDITIONS = "o no c nc z nz be a s ns p np l ge le g".split()
SUBROUTINES = 5

STATE_FIELDS = (
    *"r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip flags".split(),
    *(f"xmm{n}" for n in range(16)),
    "memory",
)
STATE = struct.Struct("<18Q" + "16s" * 16 + "256s")


def parse_output(output):
    """The driver's output as (rounds, final state, contexts); a state maps STATE_FIELDS to values."""
    final, *contexts = (dict(zip(STATE_FIELDS, values)) for values in STATE.iter_unpack(output[8:]))
    return int.from_bytes(output[:8], "little"), final, contexts


class Generator:
    """Each of the `simple` and `compound` methods returns the lines of one statement."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.labels = 0
        self.loops = 0
        self.callable = []
        self.simple = [self.arithmetic] * 4 + [self.shift, self.flag_use, self.flag_use, self.move, self.move]
        self.simple += [self.wide, self.through_pointer, self.vector, self.red_zone, self.string]
        self.compound = [self.branch] * 4 + [self.loop, self.call, self.call, self.switch, self.jump, self.pushed]

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def registers(self, count):
        chosen = []
        while len(chosen) < count:
            names = self.pick(self.pick([REGISTERS, FAVOURED]))
            if names not in chosen:
                chosen.append(names)
        return chosen

    def register(self, width=0):
        return self.registers(1)[0][width]

    def memory(self):
        return f"memory+{self.random.randrange(240)}(%rip)"

    def operand(self, width=0):
        return self.memory() if self.random.random() < 0.3 else self.register(width)

    def forget(self, *registers):
        """Overwrites registers that hold addresses."""
        return [f"mov {self.memory()}, {register}" for register in registers]

    def arithmetic(self):
        width = self.random.randrange(4)
        suffix, register, operand = SUFFIXES[width], self.register(width), self.operand(width)
        binary = self.pick("add adc sub sbb and or xor cmp test".split()) + suffix
        return [self.pick([
            f"{binary} {register}, {operand}",
            f"{binary} {operand}, {register}",
            f"{binary} ${self.random.randint(-128, 127)}, {operand}",
            f"{self.pick(['inc', 'dec', 'neg', 'not'])}{suffix} {operand}",
            f"{self.pick(['xchg', 'xadd', 'cmpxchg'])}{suffix} {register}, {operand}",
        ])]

    def shift(self):
        width = self.random.randrange(2)
        count = self.pick(["%cl", "%cl", "$0", "$1", "$13", "$32"])
        zero = self.pick([[], [], ["mov $0, %cl"]])
        return zero + [self.pick([
            f"{self.pick('shl shr sar rol ror rcl rcr'.split())}{SUFFIXES[width]} {count}, {self.operand(width)}",
            f"{self.pick(['shld', 'shrd'])} {count}, {self.register(width)}, {self.operand(width)}",
        ])]

    def flag_use(self):
        width = self.random.randrange(3)
        return self.pick([
            [f"set{self.pick(CONDITIONS)} {self.operand(3)}"],
            [f"cmov{self.pick(CONDITIONS)} {self.operand(width)}, {self.register(width)}"],
            [f"adc {self.operand()}, {self.register()}"],
            [self.pick(["lahf", "sahf", "stc", "clc", "cmc"])],
            [f"{self.pick(['bt', 'bts', 'btc'])}q ${self.random.randrange(64)}, {self.operand()}"],
        ])

    def move(self):
        width = self.random.randrange(4)
        high = self.pick(["%ah", "%bh", "%ch", "%dh"])
        return [self.pick([
            f"mov {self.operand(width)}, {self.register(width)}",
            f"mov {self.register(width)}, {self.operand(width)}",
            f"movabs ${self.random.getrandbits(64)}, {self.register()}",
            f"{self.pick(['movzbq', 'movsbq'])} {self.operand(3)}, {self.register()}",
            f"lea {self.random.randrange(999)}({self.register()},{self.register()},4), {self.register(width % 3)}",
            f"xchg {high}, {self.memory()}",
            f"xor {self.register(1)}, {self.register(1)}",
            f"bswap {self.register()}",
        ])]

    def wide(self):
        return [self.pick([
            f"{self.pick(['mulq', 'imulq'])} {self.operand()}",
            f"{self.pick(['imul', 'bsf', 'bsr', 'popcnt', 'crc32q'])} {self.operand()}, {self.register()}",
            f"imul $77, {self.operand()}, {self.register()}",
            self.pick(["cqto", "cltq", "cwtl", "nop"]),
        ])]

    def through_pointer(self):
        base, index, value = self.registers(3)
        address = f"{self.random.randrange(100)}({base[0]},{index[0]},8)"
        operation = self.pick(["mov", "add", "xor", "xchg"])
        operands = self.pick([f"{value[0]}, {address}", f"{address}, {value[0]}"])
        setup = [f"lea memory(%rip), {base[0]}", f"mov ${self.random.randrange(16)}, {index[1]}"]
        return [*setup, f"{operation} {operands}", *self.forget(base[0])]

    def vector(self):
        a, b = (f"%xmm{self.random.randrange(16)}" for _ in range(2))
        return [self.pick([
            f"{self.pick(['paddq', 'pxor', 'punpcklbw', 'ucomisd', 'ptest', 'addps'])} {a}, {b}",
            f"movq {self.operand()}, {a}",
            f"movq {a}, {self.operand()}",
            f"movups {a}, {self.memory()}",
            f"pshufd $27, memory+{16 * self.random.randrange(16)}(%rip), {a}",
        ])]

    def red_zone(self):
        slot, target = f"{-8 * self.random.randint(1, 16)}(%rsp)", self.label()
        transfer = [f"j{self.pick(CONDITIONS)} {target}", *self.arithmetic(), f"{target}:", *self.jump(0)]
        return [f"mov {self.register()}, {slot}", *transfer, f"xor {slot}, {self.register()}"]

    def string(self):
        setup = ["lea memory+60(%rip), %rsi", "lea memory+190(%rip), %rdi", f"mov ${self.random.randrange(6)}, %ecx"]
        repeated = f"rep {self.pick(['movs', 'stos'])}{self.pick(SUFFIXES)}"
        return [*setup, self.pick(["cld", "std"]), repeated, "cld", *self.forget("%rsi", "%rdi")]

    def branch(self, depth):
        otherwise, done = self.label(), self.label()
        lines = [f"j{self.pick(CONDITIONS)} {otherwise}", "nop", *self.block(depth)]
        if self.random.random() < 0.5:
            return [*lines, f"{otherwise}:"]
        return [*lines, f"jmp {done}", f"{otherwise}:", *self.block(depth), f"{done}:"]

    def loop(self, depth):
        top, trips = self.label(), self.random.randint(1, 4)
        if self.random.random() < 0.3:
            step = f"adc %rcx, {self.memory()}"
            return [f"mov ${trips}, %ecx", f"{top}:", step, f"{self.pick(['loop', 'loope', 'loopne'])} {top}"]
        self.loops += 1
        count = f"loop_counts+{self.loops}(%rip)"
        return [f"movb ${trips}, {count}", f"{top}:", *self.block(depth), f"decb {count}", f"jnz {top}"]

    def indirect(self, mnemonic, target, landing):
        """A transfer through a register or through memory."""
        register = self.register()
        load = f"lea {target}(%rip), {register}"
        if self.random.random() < 0.5 and mnemonic == "jmp":
            return [load, f"jmp *{register}", *landing, *self.forget(register)]
        store = [load, f"mov {register}, pointer(%rip)", *self.forget(register)]
        return [*store, f"{mnemonic} *pointer(%rip)", *landing]

    def jump(self, _depth):
        target = self.label()
        return self.indirect("jmp", target, ["ud2", f"{target}:"])

    def call(self, depth):
        if not self.callable:
            return self.block(depth)
        target, register, here = self.pick(self.callable), self.register(), self.label()
        return self.pick([
            [f"call {target}"],
            [f"call {target}"],
            self.indirect("call", target, []),
            [f"lea {target}_through_{register[1:]}(%rip), {register}", f"call *{register}"],
            [f"call {here}", f"{here}:", f"pop {register}", *self.forget(register)],
            [f"lea {here}(%rip), {register}", f"push {register}", *self.forget(register), "ret", f"{here}:"],
        ])

    def switch(self, depth):
        (base, *_), (index, index32, *_) = self.registers(2)
        table, done, cases = self.label(), self.label(), [self.label() for _ in range(4)]
        lines = [f"and $3, {index32}", f"lea {table}(%rip), {base}", f"movslq ({base},{index},4), {index}"]
        lines += [f"lea ({base},{index}), {index}", f"jmp *{index}", ".pushsection .rodata", f"{table}:"]
        lines += [*(f".long {case} - {table}" for case in cases), ".popsection"]
        for case in cases:
            lines += [f"{case}:", *self.forget(base, index), *self.block(depth), f"jmp {done}"]
        return [*lines, f"{done}:"]

    def pushed(self, depth):
        return [f"pushq {self.operand()}", *self.block(depth), f"popq {self.operand()}"]

    def block(self, depth, statements=None):
        lines = []
        for _ in range(statements or self.random.randint(1, 4)):
            nested = depth > 0 and self.random.random() < 0.35
            lines += self.pick(self.compound)(depth - 1) if nested else self.pick(self.simple)()
        return lines

    def subroutine(self, name):
        """It has a second entry for each register that a caller may have put its address in."""
        lines = []
        for register, *_ in REGISTERS:
            lines += [f"{name}_through_{register[1:]}:", *self.forget(register), f"jmp {name}"]
        lines += [f"{name}:", *self.block(2), "ret"]
        self.callable.append(name)
        return lines

    def program(self):
        subroutines = [line for n in range(SUBROUTINES) for line in self.subroutine(f".Lsubroutine{n}")]
        body = ["function body", *self.block(3, 150), "jmp end_round", *subroutines, "end body", ".Lgenerated_end:"]
        data = [".section .rodata", "initial_memory:", *(f".quad {self.random.getrandbits(64)}" for _ in range(32))]
        driver = Path(__file__).with_name("random_driver.inc").read_text()
        return "\n".join(["// A random program.", "// build: gcc -nostdlib", driver, *body, *data, ""])


if __name__ == "__main__":
    print(Generator(int(sys.argv[1])).program())
