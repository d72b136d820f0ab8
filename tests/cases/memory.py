"""Loads and stores of every size, in both memories."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from .case import Buffer, Case, Scalar, case, output, split, unset
from .kernel import flag
from .operands import Dice
from .table import INSTRUCTIONS, Instruction

LOCAL_BASE = 32


def memory_case(
    row: Instruction, what: str, sections: str, text: str, code: str, memory: Buffer,
    *others: Buffer | Scalar, threads: int, **fields: Any,
) -> Case:  # fmt: skip
    """Runs code on the words of `memory`, at %base: in place, or on a copy in local memory."""
    if row.form.startswith("DEVICE"):
        kernel = code.replace("%base", "%memory").replace("base[", "memory[")
    else:
        size = 4 * len(memory.data)

        def each_word(move: str) -> str:
            return f"""imul %n, %t, =4 | loop | ucmp_le p3, ={size}, %n | break p3
                iadd %far, %memory, %n | iadd %near, %base, %n | {move}
                iadd %n, %n, ={4 * threads} | endloop"""

        kernel = f""".local_memory {LOCAL_BASE + size} | mov_imm %base, {LOCAL_BASE}
            {each_word("device_load_u32 %word, %far | local_store_u32 %near, %word")} | barrier
            {code}"""
        if memory.expect is not None:
            copy = each_word("local_load_u32 %word, %near | device_store_u32 %far, %word")
            kernel += f"| barrier | {copy}"
        sections += " 2.2"
    name, sections = f"{row.name}/{what}", f"{row.section} {sections}"
    return case(name, sections, text, kernel, memory, *others, threads=threads, **fields)


def wide_address(base: str, offset: str) -> str:
    """Leaves the 64-bit sum of a pair and a word in %wide."""
    return f"""iadd %wide, {base}, {offset} | ucmp_lt p3, %wide, {offset}
        select %carry, p3, =1, =0 | iadd %wide+1, {base}+1, %carry"""


def words_of(values: list[int], bits: int) -> list[int]:
    """The words that hold these little-endian elements, with UNSET bytes after the last."""
    data = bytes(split(values, bits, 8))
    data += bytes([unset(8)] * (-len(data) % 4))
    return [int.from_bytes(data[at : at + 4], "little") for at in range(0, len(data), 4)]


@dataclass(frozen=True)
class Walk:
    """Which element thread t touches: `code` leaves it in %index. %key is odd if it takes part."""

    description: str
    code: str
    index: Callable[[int], int]
    threads: int = 11
    setting: str = "OP"
    sections: str = ""


SCATTERED = Walk(
    "lanes touch elements in no order",
    "imul %index, %t, =7 | imod %index, %index, =13",
    lambda t: t * 7 % 13,
)
WALKS = {
    "consecutive": Walk("lanes touch neighbours", "iadd %index, %t, =1", lambda t: t + 1, 35),
    "reversed": Walk("addresses fall", "isub %index, =10, %t", lambda t: 10 - t),
    "strided": Walk("lanes skip every other element", "imul %index, %t, =2", lambda t: 2 * t, 9),
    "scattered": SCATTERED,
    "uniform": Walk("all lanes have one address", "iadd %index, %g, =3", lambda t: 3),
}
MASKS = {"guarded": "@!p2 OP", "guarded-p0": "@p0 OP", "divergent": "if p2 | else | OP | endif"}
for name, setting in MASKS.items():
    WALKS[name] = replace(
        SCATTERED,
        description="lanes that sit out have bad addresses, and neither fault nor change anything",
        code=SCATTERED.code + " | @p2 mov_imm %index, 0x7654321",
        setting=setting,
        sections="1.2 3.1" if "@" in setting else "1.2 3.2",
    )
WALKS["consecutive-with-gaps"] = replace(
    WALKS["consecutive"],
    description="lanes that sit out leave gaps among neighbours",
    threads=19,
    setting="if p0 | OP | endif",
    sections="1.2",
)


def access(row: Instruction, what: str, walk: Walk) -> Case:
    dice, lanes = Dice(row.name + what), range(walk.threads)
    bits = int(row.result[1:])
    held = max(bits, 32)  # A narrow value still has a whole register.
    count = max(map(walk.index, lanes)) + 2
    keys, code, others = [1] * walk.threads, [], []
    if walk.setting != "OP":
        keys = [t % 5 in (1, 2, 4) for t in lanes]
        code += ["device_load_u8 %key, keys[%t]", flag("p0", 0), "icmp_eq p2, %bit, =0"]
        others.append(Buffer("keys", keys, kind="u8"))
    value = f"%value/{held // 32}"
    address = f"%value+{held // 64}" if what == "overlap" else "%address"
    code += [walk.code, f"imad {address}, %index, ={bits // 8}, %base"]

    if row.form.endswith("LOAD"):
        data = dice.words(count, bits)
        memory = Buffer("memory", words_of(data, bits))
        expect = [data[walk.index(t)] if keys[t] else (1 << held) - 1 for t in lanes]
        others.append(output(split(expect, held, 32)))
        code[:0] = [f"mov_imm %value+{n}, -1" for n in range(held // 32)]
        code.append(walk.setting.replace("OP", f"{row.name} {value}, {address}"))
        code.append(f"device_store_u{held} out[%t], {value}")
    else:
        same = what in ("uniform", "one-value")
        values = dice.words(1 if same else walk.threads, held)
        expect = split([unset(8)] * (count * bits // 8), 8, 8)
        before = words_of(expect, 8)
        for t in filter(keys.__getitem__, lanes):
            at = walk.index(t) * bits // 8
            expect[at : at + bits // 8] = split([values[t % len(values)]], bits, 8)
        memory = Buffer("memory", before, words_of(expect, 8))
        others.append(Buffer("values", split(values, held, 32)))
        code.append(f"device_load_u{held} {value}, " + ("%values" if same else "values[%t]"))
        code.append(walk.setting.replace("OP", f"{row.name} {address}, {value}"))
    sections = f"2.3 {walk.sections}" + " 2.7" * (what == "uniform")
    return memory_case(
        row,
        what,
        sections,
        walk.description,
        "\n".join(code),
        memory,
        *others,
        threads=walk.threads,
    )


def wide_copy(bits: int) -> Case:
    data, order = Dice(f"wide {bits}").words(12, bits), [t * 5 % 12 for t in range(12)]
    value = f"%value/{max(bits // 32, 1)}"
    kernel = f"""imul %from, %t, =5 | imod %from, %from, =12 | imul %from, %from, ={bits // 8}
        {wide_address("%in", "%from")} | device_load_u{bits} {value}, %wide:%wide+1
        imul %to, %t, ={bits // 8} | {wide_address("%out", "%to")}
        icmp_eq p1, %t, =4 | @p1 mov_imm %wide+1, -1
        @!p1 device_store_u{bits} %wide:%wide+1, {value}"""
    skipped = int.from_bytes(bytes([unset(8)] * (bits // 8)), "little")
    expect = [skipped if t == 4 else data[order[t]] for t in range(12)]
    buffers = Buffer("in", words_of(data, bits)), output(words_of(expect, bits))
    text = "a load and a guarded store through register pairs"
    name = f"memory/64-bit-addresses-u{bits}"
    return case(name, "2.1 6.5", text, kernel, *buffers, threads=12, address_bits=64)


def layout() -> Iterator[Case]:
    for space in ("device", "local"):
        row = INSTRUCTIONS[f"{space}_load_u32"]
        code = f"""{space}_store_u32 base[=0], =0x84838281
            {space}_store_u8 base[=5], =0x1ff | {space}_store_u16 base[=3], =0x1b2a1
            {space}_load_u8 %x, base[=3] | {space}_load_u16 %x+1, base[=1]
            {space}_load_u64 %x+2, %base | device_store_u128 %out, %x/4"""
        memory = Buffer("memory", [0, 0x11223344], [0x84838281, 0xB2A1FF44])
        out = output([0x84, 0x8483, 0x84838281, 0xB2A1FF44])
        text = "memory is little-endian, whatever sizes write and read it"
        yield memory_case(row, "mixed-sizes", "2.3", text, code, memory, out, threads=1)

        code = f"""{space}_load_u32 %old, base[%t] | {space}_store_u32 base[%t], %t
            {space}_load_u32 %new, base[%t] | imad %old, %old, =256, %new
            device_store_u32 out[%t], %old"""
        memory = Buffer("memory", range(100, 164), range(64))
        out = output([(100 + t) * 256 + t for t in range(64)])
        text = "a loaded value outlasts a store to its address, and the next load sees the store"
        yield memory_case(row, "program-order", "2.6", text, code, memory, out, threads=64)

    yield case(
        "memory/flat-offsets",
        "2.1",
        "a 32-bit address is an offset, from 0 to the last byte",
        "device_load_u32 %x, =0 | device_store_u32 =12, %x | device_load_u8 %x, =15 | device_store_u8 =4, %x",
        threads=1,
        memory=[Buffer("flat", [0x11223344, 0, 5, 6], [0x11223344, 0x11, 5, 0x11223344]).as_json()],
    )
    for name, size, directive in (
        ("default-size", 16384, ""),
        ("largest", 262144, ".local_memory 262144"),
        ("odd-size", 4100, ".local_memory 4100"),
    ):
        kernel = f"""{directive} | local_store_u32 =0, =1 | local_store_u32 ={size - 4}, =2
            local_store_u32 ={size // 8 * 4}, =3 | local_load_u32 %x, =0
            local_load_u32 %x+1, ={size - 4} | device_store_u64 %out, %x"""
        text = f"the first and last words of {size} bytes"
        yield case(f"memory/local-{name}", "2.2", text, kernel, output([1, 2]), threads=1)
    yield case(
        "memory/local-per-workgroup",
        "2.2",
        "workgroups do not share local memory",
        """.local_memory 32 | local_store_u32 [%t], %i | barrier | isub %x, =7, %t
        local_load_u32 %x, [%x] | device_store_u32 out[%i], %x""",
        output([i ^ 7 for i in range(96)]),
        threads=8,
        grid=12,
    )
    yield case(
        "memory/local-starts-zero",
        "2.2",
        "the emulator clears local memory for each workgroup",
        """.local_memory 1024 | imul %n, %t, =17 | local_load_u32 %x, [%n]
        device_store_u32 out[%i], %x | local_store_u32 [%n], =-1""",
        output([0] * 256),
        threads=16,
        grid=16,
        emulator_schedule=True,
    )


def cases() -> Iterator[Case]:
    for row in INSTRUCTIONS.values():
        if row.section != "9.9":
            continue
        for what, walk in WALKS.items():
            yield access(row, what, walk)
        if row.form.endswith("LOAD"):
            text = "the load overwrites its own address"
            yield access(row, "overlap", replace(SCATTERED, description=text, sections="1.3"))
        else:
            text = "lanes store the same value, each in its own place"
            yield access(row, "one-value", replace(WALKS["consecutive"], description=text))
    yield from map(wide_copy, (8, 16, 32, 64, 128))
    yield from layout()
