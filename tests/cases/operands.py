"""Operands worth trying: the edges of each type, and seeded values around them."""

import itertools
import random
from fractions import Fraction

from .floats import F32, FORMATS, Format, power
from .lanes import MEANINGS, WORD
from .table import Instruction, read_rows

Row = tuple[int, ...]

INTEGER_EDGES = [0, 1, WORD, 0x7FFFFFFF, 0x80000000, 2, WORD - 6, 3, 0x80000001, 0x10000, 0xFFFF]
COUNTS = [0, 1, 31, 32, 33, WORD, 8, 16, 28, 63, 256]


class Dice:
    """Seeded choices that rest on `getrandbits` alone, so every Python version makes the same."""

    def __init__(self, seed: str) -> None:
        self.bits = random.Random(seed).getrandbits

    def below(self, limit: int) -> int:
        return self.bits(64) % limit

    def pick(self, values: list[int]) -> int:
        return values[self.below(len(values))]

    def words(self, count: int, bits: int = 32) -> list[int]:
        return [self.bits(bits) for _ in range(count)]

    def order(self, count: int) -> list[int]:
        return sorted(range(count), key=lambda _: self.bits(64))

    def real(self, each: Format = F32, spread: int = 4) -> int:
        """A float with a full fraction, within `spread` binades of 1."""
        exponent = each.bias - spread + self.below(2 * spread + 1)
        magnitude = exponent << each.fraction_bits | self.bits(each.fraction_bits)
        return magnitude | each.sign * self.bits(1)

    def reals(self, count: int) -> list[int]:
        return [self.real() for _ in range(count)]

    def operand(self, kind: str) -> int:
        if kind.endswith("x2"):
            return self.operand(kind[:-2]) | self.operand(kind[:-2]) << 16
        if kind in FORMATS:
            return self.real(FORMATS[kind])
        return (self.bits(32) >> self.pick([0, 0, 8, 16, 27])) * self.pick([1, -1]) & WORD


def float_edges(each: Format) -> list[int]:
    """The first eight are the special ones, and the first five the most special."""
    least_normal = 1 << each.fraction_bits
    special = [0, each.sign, each.one, each.inf, each.inf | least_normal >> 1]
    special += [each.inf | each.sign, each.one | each.sign, 1]
    ends = [each.inf - 1, least_normal, (least_normal - 1) | each.sign, each.sign | each.inf | 1]
    return special + ends


def around(each: Format, *numbers: Fraction | float) -> list[int]:
    """The floats nearest the numbers and their neighbours, with both signs."""
    return [
        each.nearest(number) + step | sign
        for number in numbers
        for step in (-1, 0, 1)
        for sign in (0, each.sign)
    ]


def rounding_pairs(each: Format) -> list[Row]:
    """Sums, products and quotients that tie, nearly tie, overflow, or end among the subnormals."""
    one, top, least_normal = each.one, each.inf - 1, 1 << each.fraction_bits
    half_step = each.nearest(power(-each.fraction_bits - 1))
    last_half_step = each.nearest(power(each.bias - each.fraction_bits - 1))
    half, three_halves, two, three = map(each.nearest, (0.5, 1.5, 2, 3))
    pairs = [(a, b) for a in (one, one + 1) for b in (half_step, half_step + 1, half_step - 1)]
    pairs += [(top, last_half_step), (top, last_half_step - 1), (top, one + 1), (top, top)]
    pairs += [(one + 1, three_halves), (one + 3, three_halves), (one + 1, one), (one, three)]
    pairs += [(a, b) for a in (1, 3, least_normal + 1, 2 * least_normal - 1) for b in (half, two)]
    pairs += [(least_normal, 1), (least_normal - 1, 1), (least_normal, least_normal), (one, top)]
    return pairs + [(a, b | each.sign) for a, b in pairs]


def fused_triples(each: Format, dice: Dice) -> list[Row]:
    """Cases in which rounding the product, or rounding the sum twice, gives another result."""
    three_halves, top, two = each.nearest(1.5), each.inf - 1, each.nearest(2)
    rows: list[Row] = [(top, two, top | each.sign), (top, two, each.inf | each.sign)]
    for a, c in itertools.product((each.one + 1, each.one + 3), (1, each.sign | 1, 0)):
        rows += [(a, three_halves, c), (a | each.sign, three_halves, c)]
    for _ in range(8):
        a, b = dice.real(each), dice.real(each)
        rows.append((a, b, each.mul(a, b) ^ each.sign))
    return rows + [(1, each.nearest(0.5), c) for c in (0, 1, 2, each.sign)]


def unary_floats(row: Instruction, each: Format) -> list[int]:
    numbers: list[Fraction | float] = [0.5, 1, 1.5, 2.5, 4, 2**each.fraction_bits]
    if row.result in ("i32", "u32"):
        numbers += [2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63, 3e9]
    elif row.result != row.source and FORMATS[row.result].fraction_bits < each.fraction_bits:
        narrow = FORMATS[row.result]
        for low in (0, 1, (1 << narrow.fraction_bits) - 1, narrow.one, narrow.one + 1):
            numbers.append((narrow.value(low) + narrow.value(low + 1)) / 2)
        numbers.append((narrow.value(narrow.inf - 1) + narrow.value(narrow.inf)) / 2)
    else:
        numbers += [2 ** (each.fraction_bits - 1) + 0.5, 2**each.fraction_bits - 1.5]
    return float_edges(each) + around(each, *numbers)


def float_rows(row: Instruction, each: Format, arity: int, dice: Dice) -> list[Row]:
    edges = float_edges(each)
    if arity == 1:
        return [(a,) for a in unary_floats(row, each)]
    if arity == 3:
        triples: list[Row] = list(itertools.product(edges[:5], edges[:5], edges[:3] + edges[4:6]))
        return triples + fused_triples(each, dice)
    rows: list[Row] = list(itertools.product(edges[:8], repeat=2))
    rows += [pair for a in edges[8:] for pair in ((a, each.one), (edges[6], a), (a, a))]
    if row.form == "COMPARE" or row.name in ("fmin", "fmax"):
        return rows + list(itertools.permutations(around(each, 1)[2:], 2))
    return rows + rounding_pairs(each)


def integer_rows(row: Instruction, arity: int) -> list[Row]:
    patterns = [WORD, 0x87654321, 0x7FFFFFFF, 1]
    columns = {
        "shl": [patterns, COUNTS],
        "shr": [patterns, COUNTS],
        "sar": [patterns, COUNTS],
        "bfe": [patterns[1:2], COUNTS[:9], COUNTS[:9]],
        "bfi": [[0x9ABCDEF0], [0x6543210F], COUNTS[:9], COUNTS[:9]],
    }
    if row.name in columns:
        return list(itertools.product(*columns[row.name]))
    if arity > 1:
        return list(itertools.product(INTEGER_EDGES[: 9 if arity == 2 else 5], repeat=arity))
    ties = [0x1000001, 0x1000003, 0x2000003, 0x7FFFFFBF, 0x7FFFFFC0, 0x80000080, 0x80000081]
    values = INTEGER_EDGES + [1 << n for n in range(2, 31)] + ties + [-a & WORD for a in ties]
    return [(a,) for a in values]


def listed_rows(name: str) -> list[Row]:
    """The rows of values.tsv for an instruction, once its meaning here has agreed with them."""
    rows = []
    for mnemonic, words, result in read_rows("emu/values.tsv"):
        if mnemonic == name:
            rows.append(tuple(int(word, 16) for word in words.split()))
            ours = MEANINGS[name](*rows[-1])
            if ours not in ((F32.nan, 0x7FFF) if result == "nan" else (int(result, 16),)):
                raise ValueError(f"{name} {words} gives {ours:08x}; values.tsv has {result}")
    return rows


def edge_rows(row: Instruction, arity: int, dice: Dice) -> list[Row]:
    each = FORMATS.get(row.source.removesuffix("x2"))
    rows = float_rows(row, each, arity, dice) if each else integer_rows(row, arity)
    rows += [tuple(dice.operand(row.source) for _ in range(arity)) for _ in range(12)]
    if each and each.sign == 0x8000:
        # A high half is another row's operand: packed forms use it, and the others must not.
        rows = [
            tuple(low & 0xFFFF | high << 16 & WORD for low, high in zip(lows, highs))
            for lows, highs in zip(rows, reversed(rows))
        ]
    return list(dict.fromkeys(listed_rows(row.name) + rows))
