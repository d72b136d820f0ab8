"""Every atomic in both memories. Only cases that say so depend on the order of lanes."""

from collections.abc import Iterator

from .case import Buffer, Case, case, output
from .floats import F32
from .kernel import flag
from .lanes import MEANINGS, WORD, Meaning
from .memory import MASKS, memory_case, wide_address
from .operands import INTEGER_EDGES, Dice, Row, float_edges, rounding_pairs
from .table import INSTRUCTIONS, Instruction

UPDATES: dict[str, Meaning] = {
    **{name: MEANINGS[name] for name in ("and", "or", "xor", "imin", "imax", "fadd")},
    "add": MEANINGS["iadd"],
    "sub": MEANINGS["isub"],
    "min": min,
    "max": max,
    "exchange": lambda word, value: value,
    "cas": lambda word, expected, new: new if word == expected else word,
}


class Subject:
    def __init__(self, row: Instruction) -> None:
        self.row, self.dice = row, Dice(row.name)
        self.operation = row.name.split("atomic_")[1]
        self.update = UPDATES[self.operation]
        self.kind = "f32" if self.operation == "fadd" else "u32"
        self.sources = "%value, %new" if self.operation == "cas" else "%value"
        self.on_device = row.form.startswith("DEVICE")

    def edges(self) -> list[Row]:
        """Rows of a word and the operands."""
        edges = float_edges(F32)[:6] if self.kind == "f32" else INTEGER_EDGES[:6]
        rows: list[Row] = [(a, b) for a in edges for b in edges]
        if self.kind == "f32":
            return rows + rounding_pairs(F32)
        if self.operation == "cas":
            rows += [(0x7FC00000, 0x7FC00000), (0x10005, 5), (5, 5)]
            return [(*row, 99 + n) for n, row in enumerate(rows)]
        return rows + [tuple(self.dice.words(2)) for _ in range(4)]

    def ordinary(self, count: int) -> list[Row]:
        draw = self.dice.reals if self.kind == "f32" else self.dice.words
        if self.operation == "cas":
            return [(a, a ^ (n % 3 == 0), a >> 4) for n, a in enumerate(draw(count))]
        return [tuple(draw(2)) for _ in range(count)]

    def operands(self, rows: list[Row], index: str = "%t") -> tuple[str, list[Buffer]]:
        names = self.sources.replace("%", "").split(", ")
        code = " | ".join(f"device_load_u32 %{name}, {name}s[{index}]" for name in names)
        return code, [Buffer(f"{name}s", [row[n] for row in rows]) for n, name in enumerate(names)]

    def own_words(
        self, what: str, sections: str, text: str, rows: list[Row], setting: str = "OP",
        result: str = "%old", scope: str = "",
    ) -> Case:  # fmt: skip
        """Each lane has a word to itself, so both the old and the new value are known."""
        active = [setting == "OP" or t % 5 in (1, 2, 4) for t in range(len(rows))]
        code, others = self.operands([row[1:] for row in rows])
        code += "| imad %address, %t, =4, %base | mov_imm %old, 0x77"
        if setting != "OP":
            others.append(Buffer("keys", active, kind="u8"))
            code += f"| device_load_u8 %key, keys[%t] | {flag('p0', 0)} | icmp_eq p2, %bit, =0"
            code += "| @p2 mov_imm %address, -3"
        operands = ", ".join(filter(None, [result, "%address", self.sources, scope]))
        code += "|" + setting.replace("OP", f"{self.row.name} {operands}")
        if result:
            code += f"| device_store_u32 out[%t], {result}"
            others.append(output([row[0] if on else 0x77 for row, on in zip(rows, active)]))
        after = [self.update(*row) if on else row[0] for row, on in zip(rows, active)]
        memory = Buffer("memory", [row[0] for row in rows], after, self.kind)
        sections = f"2.4 {sections}"
        return memory_case(self.row, what, sections, text, code, memory, *others, threads=len(rows))

    def commuting(self, count: int) -> tuple[int, list[Row]]:
        """A first word, and operands that give one result in any order."""
        if self.operation == "fadd":
            return F32.one, [(F32.nearest(self.dice.below(64) - 20),) for _ in range(count)]
        if self.operation in ("and", "or"):
            flip = WORD * (self.operation == "and")
            return flip, [(1 << self.dice.below(29) ^ flip,) for _ in range(count)]
        if self.operation == "exchange":
            return 3, [(0xFEDC,)] * count
        if self.operation == "cas":
            return 3, [(self.dice.below(5), 0xFEDC) for _ in range(count)]
        return 0x40000000, [(word,) for word in self.dice.words(count)]

    def contended(self, what: str, text: str, words: int, same: bool = False) -> Case:
        groups = 3 if self.on_device else 1
        threads = 25 if self.on_device else 71  # an odd number take part, so xors do not cancel
        first, rows = self.commuting(threads * groups)
        if same:
            rows = [next(row for row in rows if self.update(first, *row) != first)]
        code, others = self.operands(rows, "=0" if same else "%i")
        code += f"| imod %n, %t, ={words}" if words > 1 else "| mov_imm %n, 0"
        code += (
            f"| imod %m, %t, =7 | icmp_ne p1, %m, =2 | @p1 {self.row.name} base[%n], {self.sources}"
        )
        after = [first] * (words + 1)
        for i in range(threads * groups):
            if i % threads % 7 != 2:
                n = i % threads % words
                after[n] = self.update(after[n], *rows[i % len(rows)])
        memory = Buffer("memory", [first] * (words + 1), after, self.kind)
        launch = {"threads": threads, "grid": groups}
        return memory_case(self.row, what, "2.4 2.7", text, code, memory, *others, **launch)

    def in_order(self) -> Case:
        groups = 3 if self.on_device else 1
        rows = [row[1:] for row in self.ordinary(6 * groups)]
        if self.operation == "cas":
            rows = [(n - n % 3, n + 3) for n in range(6 * groups)]
        seen = [0 if self.operation == "cas" else 0x3F5A5A5A]
        for row in rows:
            seen.append(self.update(seen[-1], *row))
        code, others = self.operands(rows, "%i")
        code += f"| {self.row.name} %old, %base, {self.sources} | device_store_u32 out[%i], %old"
        return memory_case(
            self.row,
            "emulator-order",
            "2.8",
            "the emulator goes by workgroup and then by lane",
            code,
            Buffer("memory", seen[:1], seen[-1:]),
            *others,
            output(seen[:-1]),
            threads=6,
            grid=groups,
            emulator_schedule=True,
        )

    def wide(self) -> Case:
        rows = self.ordinary(5)
        code = "imul %n, %t, =4"
        for name in self.sources.replace("%", "").split(", "):
            code += f"| {wide_address(f'%{name}s', '%n')} | device_load_u32 %{name}, %wide:%wide+1"
        code += f"""| {wide_address("%memory", "%n")}
            {self.row.name} %old, %wide:%wide+1, {self.sources}
            {wide_address("%out", "%n")} | device_store_u32 %wide:%wide+1, %old"""
        before = [row[0] for row in rows]
        return memory_case(
            self.row,
            "64-bit-address",
            "2.1 6.5",
            "the address is a register pair",
            code,
            Buffer("memory", before, [self.update(*row) for row in rows], self.kind),
            *self.operands([row[1:] for row in rows])[1],
            output(before),
            threads=5,
            address_bits=64,
        )

    def cases(self) -> Iterator[Case]:
        yield self.own_words("edges", "", "returns the old word and leaves the new", self.edges())
        text = "without a destination no register changes, not even r0"
        yield self.own_words("discarded", "6.3", text, self.edges(), result="")
        for what, setting in MASKS.items():
            text = "lanes that sit out have bad addresses, and change nothing"
            yield self.own_words(what, "1.2", text, self.ordinary(9), setting)
        for result in ("value", "address"):
            text = f"the result overwrites the {result}"
            yield self.own_words(
                f"overlap-{result}", "1.3", text, self.ordinary(5), result=f"%{result}"
            )
        yield self.contended("contended", "many lanes update a few words", 5)
        yield self.contended("one-word", "many lanes update one word", 1)
        yield self.contended("uniform", "many lanes give one word the same operand", 1, same=True)
        yield self.in_order()
        if self.on_device:
            yield self.wide()
        if self.row.name == "atomic_add":
            for scope in ("wave", "workgroup", "device", "system"):
                text = "a scope does not change the result"
                yield self.own_words(
                    f"scope-{scope}", "2.5", text, self.ordinary(5), scope=f".{scope}"
                )


def indivisible(prefix: str, groups: int) -> Iterator[Case]:
    """Uses of the returned word that come out the same in any order."""
    total = 70 * groups

    def make(operation: str, what: str, text: str, code: str, *buffers: Buffer) -> Case:
        row = INSTRUCTIONS[f"{prefix}atomic_{operation}"]
        code = code.replace("OP", row.name)
        return memory_case(row, what, "2.4 2.8", text, code, *buffers, threads=70, grid=groups)

    yield make(
        "add",
        "tickets",
        "no two lanes get the same old value",
        "OP %old, %base, =1 | atomic_add seen[%old], =1",
        Buffer("memory", [0], [total]),
        Buffer("seen", [4] * (total + 1), [5] * total + [4]),
    )
    yield make(
        "exchange",
        "chain",
        "each value is handed on once; the last is swapped out after a barrier",
        """iadd %n, %t, =1 | OP %old, base[%g], %n | atomic_add seen[%old], =1 | barrier
        icmp_eq p1, %t, =0 | @p1 OP %old, base[%g], =99 | @p1 atomic_add seen[%old], =1""",
        Buffer("memory", [0] * groups, [99] * groups),
        Buffer("seen", [0] * 71, [groups] * 71),
    )
    yield make(
        "cas",
        "one-winner",
        "exactly one lane finds the expected word",
        "OP %old, %base, =5, =99 | icmp_eq p1, %old, =5 | @p1 atomic_add %winners, =1",
        Buffer("memory", [5], [99]),
        Buffer("winners", [0], [1]),
    )
    yield make(
        "cas",
        "retry-loop",
        "a product built by retrying loses no factor",
        """mov_imm %guess, 1 | loop | imul %new, %guess, =3 | OP %old, %base, %guess, %new
        icmp_eq p1, %old, %guess | break p1 | mov %guess, %old | endloop""",
        Buffer("memory", [1], [pow(3, total, 1 << 32)]),
    )


def mixtures() -> Iterator[Case]:
    yield case(
        "atomics/several-kinds",
        "2.4",
        "different atomics in one kernel, over many workgroups",
        """atomic_add words[=0], %i | atomic_sub words[=0], =1 | atomic_max words[=1], %i
        iadd %x, %i, =9 | atomic_min words[=2], %x | imul %x, %i, %i | atomic_xor words[=3], %x""",
        Buffer("words", [7, 0, 99, 0], [7 + sum(range(-1, 1199)), 1199, 9, xor_of_squares(1200)]),
        threads=40,
        grid=30,
    )
    yield case(
        "atomics/then-plain-accesses",
        "2.6",
        "a thread's loads and stores follow its own atomics",
        """atomic_add words[%i], =5 | device_load_u32 %x, words[%i] | device_store_u32 out[%i], %x
        atomic_add words[%i], =5 | device_store_u32 words[%i], %i | atomic_add words[%i], =2""",
        Buffer("words", [1] * 80, range(2, 82)),
        output([6] * 80),
        threads=20,
        grid=4,
    )


def xor_of_squares(count: int) -> int:
    total = 0
    for n in range(count):
        total ^= n * n
    return total


def cases() -> Iterator[Case]:
    for row in INSTRUCTIONS.values():
        if row.section == "9.10":
            yield from Subject(row).cases()
    yield from indivisible("", 3)
    yield from indivisible("local_", 1)
    yield from mixtures()
