"""What each instruction gives in one lane, from chapters 4 and 9 of the specification.

Operands and results are unsigned integers that hold the bits of a register or of a pair.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial

from .floats import BF16, F16, F32, F64, FORMATS, Format

Meaning = Callable[..., int]
WORD = 0xFFFFFFFF
RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
LIMITS = {"i32": (-(1 << 31), (1 << 31) - 1), "u32": (0, WORD)}


def signed(a: int) -> int:
    return a - (1 << 32) if a >> 31 else a


def quotient(a: int, b: int) -> int:
    return math.trunc(Fraction(a, b)) if b else 0


def remainder(a: int, b: int) -> int:
    return a - b * quotient(a, b) if b else 0


def insert_field(a: int, b: int, position: int, width: int) -> int:
    field = ((1 << width % 32) - 1) << position % 32
    return a & ~field | b << position % 32 & field


def to_whole(rounding: Callable[[Fraction], int], a: int) -> int:
    if F32.is_nan(a):
        return F32.nan
    return a if F32.is_inf(a) else F32.nearest(rounding(F32.value(a)), zero=a & F32.sign)


def to_integer(result: str, source: Format, a: int) -> int:
    low, high = LIMITS[result]
    return 0 if source.is_nan(a) else min(max(math.trunc(source.value(a)), low), high) & WORD


def compare(source: Format, relation: str, a: int, b: int) -> int:
    if source.is_nan(a) or source.is_nan(b):
        return relation in ("ne", "unord")
    if relation in RELATIONS:
        return RELATIONS[relation](source.value(a), source.value(b))
    return relation == "ord"


def on_low_halves(meaning: Meaning) -> Meaning:
    return lambda *operands: meaning(*(a & 0xFFFF for a in operands))


def on_both_halves(meaning: Meaning) -> Meaning:
    low = on_low_halves(meaning)
    return lambda *operands: low(*operands) | low(*(a >> 16 for a in operands)) << 16


def as_signed(meaning: Meaning) -> Meaning:
    return lambda *operands: meaning(*map(signed, operands)) & WORD


def as_unsigned(meaning: Meaning) -> Meaning:
    return lambda *operands: meaning(*operands) & WORD


SIGNED: dict[str, Meaning] = {
    "iadd": operator.add,
    "isub": operator.sub,
    "imul": operator.mul,
    "imad": lambda a, b, c: a * b + c,
    "imul_hi_i32": lambda a, b: a * b >> 32,
    "idiv": quotient,
    "imod": remainder,
    "ineg": operator.neg,
    "iabs": abs,
    "imin": min,
    "imax": max,
    "iclamp": lambda a, b, c: min(max(a, b), c),
    "sar": lambda a, b: a >> b % 32,
    "cvt_f32_i32": F32.nearest,
    **{f"icmp_{name}": holds for name, holds in RELATIONS.items()},
}

UNSIGNED: dict[str, Meaning] = {
    "imul_hi": lambda a, b: a * b >> 32,
    "umin": min,
    "umax": max,
    "udiv": quotient,
    "umod": remainder,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": lambda a, b: a << b % 32,
    "shr": lambda a, b: a >> b % 32,
    "bitcount": int.bit_count,
    "bitfind": lambda a: f"{a:032b}"[::-1].find("1"),
    "bitrev": lambda a: int(f"{a:032b}"[::-1], 2),
    "bfe": lambda a, b, c: (a >> b % 32) % (1 << c % 32),
    "bfi": insert_field,
    "mov": lambda a: a,
    "select": lambda p, a, b: a if p else b,
    **{f"ucmp_{name}": RELATIONS[name] for name in ("lt", "le", "gt", "ge")},
}

MEANINGS: dict[str, Meaning] = {
    **{name: as_signed(meaning) for name, meaning in SIGNED.items()},
    **{name: as_unsigned(meaning) for name, meaning in UNSIGNED.items()},
    "fneg": lambda a: a ^ F32.sign,
    "fabs": F32.magnitude,
    "fmin": F32.min,
    "fmax": F32.max,
    "fclamp": lambda a, b, c: F32.min(F32.max(a, b), c),
    "fsat": lambda a: F32.min(F32.max(a, 0), F32.one),
    "frsqrt": lambda a: F32.div(F32.one, F32.sqrt(a)),
    "frcp": partial(F32.div, F32.one),
    "ffloor": partial(to_whole, math.floor),
    "fceil": partial(to_whole, math.ceil),
    "fround": partial(to_whole, round),
    "ftrunc": partial(to_whole, math.trunc),
    "ffract": lambda a: F32.sub(a, to_whole(math.floor, a)),
    "cvt_f32_u32": F32.nearest,
    "cvt_f64_u32": F64.nearest,
    "cvt_f64_i32": lambda a: F64.nearest(signed(a)),
}


def add_float_families() -> None:
    for letter, each in (("f", F32), ("d", F64), ("h", F16), ("b", BF16)):
        basic = {"add": each.add, "sub": each.sub, "mul": each.mul, "ma": each.fma}
        if each in (F16, BF16):
            MEANINGS.update({letter + name: on_low_halves(basic[name]) for name in basic})
            for name in ("add", "mul", "ma"):
                MEANINGS[f"{letter}{name}2"] = on_both_halves(basic[name])
            continue
        for name, meaning in {**basic, "div": each.div, "sqrt": each.sqrt}.items():
            MEANINGS[letter + name] = meaning
        for relation in (*RELATIONS, "ord", "unord"):
            MEANINGS[f"{letter}cmp_{relation}"] = partial(compare, each, relation)
        for result in LIMITS:
            MEANINGS[f"cvt_{result}_{each.name}"] = partial(to_integer, result, each)
    for name in ("f16", "bf16", "f64"):
        widen = partial(F32.convert, FORMATS[name])
        MEANINGS[f"cvt_f32_{name}"] = widen if name == "f64" else on_low_halves(widen)
        MEANINGS[f"cvt_{name}_f32"] = partial(FORMATS[name].convert, F32)


add_float_families()
