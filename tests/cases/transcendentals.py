"""fsin, fcos, fexp2 and flog2 twice over: the true values, and what the routines make of them."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial

from .floats import F32, power
from .lanes import MEANINGS, WORD
from .table import SPEC

# Series are summed in fixed point. Reducing 2^128 by pi uses up 128 of these bits.
ONE = 1 << 400


def odd_series(x: int, sign: int) -> int:
    """x + sign x^3/3 + x^5/5 + ...: atanh for a sign of 1, and atan for -1."""
    total, term, n = 0, x, 1
    while abs(term) > 1:
        total += term // n
        term, n = sign * term * x * x // ONE**2, n + 2
    return total


PI = 16 * odd_series(ONE // 5, -1) - 4 * odd_series(ONE // 239, -1)
LN2 = 2 * odd_series(ONE // 3, 1)


def exponential_terms(x: int) -> list[int]:
    terms = [ONE]
    while abs(terms[-1]) > 1:
        terms.append(terms[-1] * x // (ONE * len(terms)))
    return terms


def sine_or_cosine(first_term: int, a: int) -> int:
    if F32.magnitude(a) >= F32.inf:
        return F32.nan
    terms = exponential_terms(int(F32.value(a) * ONE) % (2 * PI))[first_term::2]
    return F32.nearest(Fraction(sum(terms[::2]) - sum(terms[1::2]), ONE), zero=a & F32.sign)


def exp2(a: int) -> int:
    if F32.is_nan(a):
        return F32.nan
    whole, part = divmod(min(max(F32.value(a), -200), 200), 1)
    return F32.nearest(Fraction(sum(exponential_terms(int(part * LN2))), ONE) * power(whole))


def log2(a: int) -> int:
    if F32.is_zero(a):
        return F32.inf | F32.sign
    if a >= F32.inf:
        return a if a == F32.inf else F32.nan
    x = F32.value(a)
    whole = math.floor(x * power(149)).bit_length() - 150
    x /= power(whole)
    return F32.nearest(whole + Fraction(2 * odd_series(int((x - 1) / (x + 1) * ONE), 1), LN2))


@cache
def read_routine(name: str) -> list[list[str]]:
    lines = (SPEC / "routines" / f"{name}.wave").read_text(encoding="utf-8").splitlines()
    statements = (line.split(";")[0].replace(",", " ").split() for line in lines)
    return [words for words in statements if words and not words[0].startswith(".")]


def run_routine(name: str, r1: int, a: int) -> int:
    """One lane's way through a routine, which has only lane arithmetic and `if`."""
    state = {"r0": a, "r1": r1}
    taken: list[bool] = []
    for mnemonic, *operands in read_routine(name):
        if mnemonic == "if":
            taken.append(bool(state.get(operands[0])))
        elif mnemonic == "else":
            taken[-1] = not taken[-1]
        elif mnemonic == "endif":
            taken.pop()
        elif not all(taken):
            continue
        elif mnemonic == "mov_imm":
            text = operands[1]
            state[operands[0]] = F32.nearest(Fraction(text)) if "." in text else int(text, 0) & WORD
        else:
            state[operands[0]] = MEANINGS[mnemonic](*(state[each] for each in operands[1:]))
    return state["r2"]


TRUE_VALUES: dict[str, Callable[[int], int]] = {
    "fsin": partial(sine_or_cosine, 1),
    "fcos": partial(sine_or_cosine, 0),
    "fexp2": exp2,
    "flog2": log2,
}

ROUTINES: dict[str, Callable[[int], int]] = {
    "fsin": partial(run_routine, "sincos", 0),
    "fcos": partial(run_routine, "sincos", 1),
    "fexp2": partial(run_routine, "exp2", 0),
    "flog2": partial(run_routine, "log2", 0),
}
