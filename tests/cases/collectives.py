"""Operations across the lanes of a wave, with every way of leaving lanes out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

from .case import Buffer, Case, case, output
from .floats import F32
from .kernel import flag
from .lanes import MEANINGS, WORD
from .operands import Dice, float_edges
from .table import INSTRUCTIONS, Instruction

# The operand of each active lane, by lane number.
Lanes = dict[int, int]
COMBINERS = {"add": "iadd", "min": "umin", "max": "umax"}
KEPT = 0x77


def butterfly(a: Lanes, width: int) -> int:
    """The xor butterfly adds in a balanced tree, so every lane gets the tree's root."""
    sums = [a.get(lane, F32.sign) for lane in range(width)]
    while len(sums) > 1:
        sums = [F32.add(*pair) for pair in zip(sums[::2], sums[1::2])]
    return sums[0]


def one_wave(name: str, a: Lanes, b: Lanes, width: int) -> Lanes:
    """What each active lane receives."""
    own: dict[str, Callable[[int], int]] = {
        "shuffle": lambda lane: a.get(b[lane], 0),
        "shuffle_up": lambda lane: a.get(lane - b[lane], 0),
        "shuffle_down": lambda lane: a.get(lane + b[lane], 0),
        "shuffle_xor": lambda lane: a.get(lane ^ b[lane], 0),
        "prefix_sum": lambda lane: sum(a[other] for other in a if other < lane),
    }
    shared: dict[str, Callable[[], int]] = {
        "broadcast": lambda: a.get(b[min(b)], 0),
        "ballot": lambda: sum(a[lane] << lane for lane in a) & WORD,
        "ballot_hi": lambda: sum(a[lane] << lane for lane in a) >> 32,
        "any": lambda: any(a.values()),
        "all": lambda: all(a.values()),
        "reduce_fadd": lambda: butterfly(a, width),
    }
    if name in own:
        return {lane: own[name](lane) for lane in a}
    if name in shared:
        return dict.fromkeys(a, shared[name]())
    combiner = name.removeprefix("reduce_")
    return dict.fromkeys(a, reduce(MEANINGS[COMBINERS.get(combiner, combiner)], a.values()))


@dataclass(frozen=True)
class Setting:
    """`code` has OP for the collective. Lanes with the same `side` of their key run it together."""

    description: str
    sections: str
    threads: int
    code: str = "OP"
    side: Callable[[int], int | None] = lambda key: 0


def if_odd(key: int) -> int | None:
    return key & 1 or None


SETTINGS = {
    "full": Setting("every lane of full waves", "", 64),
    "partial": Setting("the last wave lacks lanes", "1.2", 67),
    "alone": Setting("a wave of one lane", "1.2", 1),
    "guarded": Setting("only lanes that pass the guard take part", "3.1", 43, "@!p2 OP", if_odd),
    "guarded-p0": Setting("only lanes where p0 holds take part", "3.1", 13, "@p0 OP", if_odd),
    "divergent": Setting(
        "the two sides of an if do not see each other",
        "3.2",
        43,
        "if p0 | OP | else | OP | endif",
        lambda key: key & 1,
    ),
    "after-halt": Setting("halted lanes take no part", "3.5", 21, "SAVE | @p2 halt | OP", if_odd),
}


def operands(row: Instruction, count: int, dice: Dice) -> list[int]:
    """Chosen so that no lane's part in the result is hidden by the others."""
    if row.name in ("wave_any", "wave_all"):
        return [(dice.below(9) == 0) == (row.name == "wave_any") for _ in range(count)]
    if row.source == "pred":
        return dice.words(count, 1)
    if row.source == "f32":
        return dice.reals(count)
    if row.name in ("wave_reduce_and", "wave_reduce_or"):
        return [1 << dice.below(32) ^ WORD * (row.name == "wave_reduce_and") for _ in range(count)]
    return dice.words(count, 32 if row.form == "REDUCE" or count == 64 else 12)


def selectors(count: int, dice: Dice) -> list[int]:
    return [dice.below(dice.pick([4, 4, 8, 16, 32, 64])) for _ in range(count)]


def collective_case(
    row: Instruction, what: str, setting: Setting, a: list[int], b: list[int], result: str = "%r"
) -> Case:
    """`b` has a selector for each thread, or one for all. `result` may name a source."""
    keys = Dice(row.name + what).words(len(a), 1)
    buffers = [Buffer("in_a", a)]
    kernel = ["device_load_u32 %a, in_a[%t]" if len(a) > 1 else "device_load_u32 %a, %in_a"]
    sources = "%a"
    if row.form == "SHUFFLE":
        buffers.append(Buffer("in_b", b))
        kernel.append("device_load_u32 %b, in_b[%t]" if len(b) > 1 else "device_load_u32 %b, %in_b")
        sources = "%a, %b"
    a, b, keys = (values * (setting.threads // len(values)) for values in (a, b, keys))
    if setting.code != "OP":
        keys = Dice(row.name + what).words(setting.threads, 1)
        buffers.append(Buffer("keys", keys, kind="u8"))
        kernel += ["device_load_u8 %key, keys[%t]", flag("p0", 0), "icmp_eq p2, %bit, =0"]
    if row.source == "pred":
        kernel.append("icmp_ne p1, %a, =0")
        sources = "!p1" if what == "negated" else "p1"
        a = [bit != (what == "negated") for bit in a]
    save = f"device_store_u32 out[%t], {result}"
    kept = [KEPT] * setting.threads
    if row.result == "pred":
        result = "p3" if result == "%r" else "p1"
        save = f"select %r, {result}, =1, =0 | device_store_u32 out[%t], %r"
        kernel.append(flag("p3", 0, "%t"))
        kept = [t & 1 for t in range(setting.threads)]
    else:
        kernel.append(f"mov_imm %r, {KEPT:#x}")
    code = f"{setting.code} | SAVE".replace("OP", f"{row.name} {result}, {sources}")

    def expect(width: int) -> list[int]:
        groups: dict[tuple[int, int], list[int]] = {}
        for t, key in enumerate(keys):
            if (side := setting.side(key)) is not None:
                groups.setdefault((t - t % width, side), []).append(t)
        values = list(kept)
        for (first, _), members in groups.items():
            a_of, b_of = ({t - first: column[t] for t in members} for column in (a, b))
            for lane, value in one_wave(row.name.removeprefix("wave_"), a_of, b_of, width).items():
                values[first + lane] = value
        return values

    return case(
        f"{row.name}/{what}",
        f"9.11 4.8 {setting.sections}",
        setting.description,
        "\n".join([*kernel, code.replace("SAVE", save)]),
        *buffers,
        output(expect, "f32" if row.result == "f32" else "u32"),
        threads=setting.threads,
    )


def cases_of(row: Instruction) -> Iterator[Case]:
    dice = Dice(row.name)

    def make(what: str, setting: Setting, result: str = "%r", **given: list[int]) -> Case:
        a = given.get("a") or operands(row, setting.threads, dice)
        b = given.get("b") or selectors(setting.threads, dice)
        return collective_case(row, what, setting, a, b, result)

    # Only the upper half of a wave of 64 shows in wave_ballot_hi.
    for what, setting in SETTINGS.items():
        if row.name == "wave_ballot_hi" and 1 < setting.threads < 64:
            setting = Setting(setting.description, setting.sections, 62, setting.code, setting.side)
        yield make(what, setting)
    same = [1] if row.source == "pred" else [0xC0490FDB]
    guarded = SETTINGS["guarded"]
    text = "all lanes have the same operand, and some sit out"
    yield make("uniform", Setting(text, "3.1", 43, guarded.code, if_odd), a=same)
    if row.form != "BALLOT":
        yield make("overlap", Setting("the destination is the source", "1.3", 19), "%a")
    if row.source == "pred":
        yield make("negated", Setting("the operand is !p", "8.5", 67))
    if row.form == "SHUFFLE":
        yield make("overlap-selector", Setting("the destination is the selector", "1.3", 19), "%b")
        far = [4, 8, 16, 32, 64, 65, 256, 257, 0x10001, 0x80000000, 0x80000001, WORD, WORD - 1, 1]
        text = "all 32 bits of the selector count, and nothing wraps"
        yield make("out-of-range", Setting(text, "", 70), b=far * 5)
        for b in (0, 1, 5, 16, 32, 64, WORD):
            setting = Setting("all lanes have the same selector", "", 66 if b > 5 else 35)
            yield make(f"by-{b:x}", setting, b=[b])
    if row.source == "f32":
        zero, minus_zero, one, inf, nan, minus_inf, minus_one, tiny, top = float_edges(F32)[:9]
        fours = [minus_zero] * 8 + [zero, minus_zero] * 2 + [tiny] * 4 + [top, top, one, minus_one]
        fours += [nan, one, nan, minus_one] + [nan] * 4 + [inf, one, minus_inf, one]
        setting = Setting("zeros, subnormals, infinities and NaNs", "4.4", 35)
        yield make("edges", setting, a=fours + [minus_zero] * 3)
    elif row.form == "REDUCE":
        ends = [a for a in (0x80000000, WORD, 0, 0x7FFFFFFF) for _ in range(8)] + [WORD, 0x80000000]
        yield make("edges", Setting("the least and greatest values", "", 34), a=ends)


def cases() -> Iterator[Case]:
    for row in INSTRUCTIONS.values():
        if row.section == "9.11":
            yield from cases_of(row)
