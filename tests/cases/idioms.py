"""Code that implementations like to treat specially: index arithmetic, and pairs to fuse."""

from collections.abc import Iterator

from .case import Buffer, Case, case, output
from .lanes import MEANINGS, WORD
from .operands import Dice

# An instruction on (thread number + start) and a constant, where the run of lanes meets an edge.
COMPARISONS = " ".join(name for name in MEANINGS if name.startswith(("icmp", "ucmp")))
ON_INDICES = {
    "shr sar shl": [(1, 5), (0, 5), (-16, 2), (2**31 - 31, 27)],
    "and or xor": [(1, 31), (0, 32), (1, 32), (-31, -32)],
    "idiv imod udiv umod": [(1, 32), (-16, 8), (5, 7), (2**31 - 31, -3)],
    "imin imax umin umax": [(1, 31), (-1, 0), (2**31 - 31, 5)],
    "imul imul_hi isub": [(3, -4), (-16, 2**28)],
    COMPARISONS: [(0, 0), (0, 31), (0, 32), (1, 0), (-1, 31), (-31, -1), (2**31 - 31, 5)],
}
FAMILIES = {"u32": ("iadd", "imul", "and", "xor", "shl", "shr"), "f32": ("fadd", "fsub", "fmul")}


def on_indices(name: str, settings: list[tuple[int, int]]) -> Case:
    kernel, expect = [], []
    for start, constant in settings:
        code = (
            f"{name} p1, %x, %k | select %x, p1, =1, =0" if "cmp" in name else f"{name} %x, %x, %k"
        )
        kernel.append(f"iadd %x, %t, ={start} | mov_imm %k, {constant} | {code}")
        kernel.append(f"device_store_u32 out[%t + {len(expect)}], %x")
        expect += [MEANINGS[name]((t + start) & WORD, constant & WORD) for t in range(32)]
    text = "an operand comes from the thread's number"
    return case(f"{name}/indices", "4.1 1.5", text, "\n".join(kernel), output(expect), threads=32)


def in_a_row(kind: str, first: str) -> Case:
    dice, kernel, expect = Dice(first), [], []
    a, b, c = (dice.reals(9) if kind == "f32" else dice.words(9) for _ in "abc")
    kernel += [f"device_load_u32 %{letter}, in_{letter}[%t]" for letter in "abc"]
    for second in FAMILIES[kind]:
        for operands in ("%x, %c", "%c, %x"):
            kernel.append(f"{first} %x, %a, %b | {second} %x, {operands}")
            kernel.append(f"device_store_u32 out[%t + {len(expect)}], %x")
            for x, other in zip(map(MEANINGS[first], a, b), c):
                expect.append(MEANINGS[second](*((x, other) if operands[1] == "x" else (other, x))))
    inputs = (Buffer(f"in_{letter}", data, kind=kind) for letter, data in zip("abc", (a, b, c)))
    sections, text = "4.3" if kind == "f32" else "4.1", "a result feeds the next instruction alone"
    buffers = *inputs, output(expect, kind)
    return case(f"{first}/then-another", sections, text, "\n".join(kernel), *buffers, threads=9)


def cases() -> Iterator[Case]:
    for names, settings in ON_INDICES.items():
        for name in names.split():
            yield on_indices(name, settings)
    for kind, family in FAMILIES.items():
        for first in family:
            yield in_a_row(kind, first)
