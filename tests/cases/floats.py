"""IEEE 754 on bit patterns: each result is found as an exact rational and then rounded once."""

import math
from dataclasses import dataclass
from fractions import Fraction


def power(exponent: int) -> Fraction:
    return Fraction(1 << exponent) if exponent >= 0 else Fraction(1, 1 << -exponent)


@dataclass(frozen=True)
class Format:
    name: str
    exponent_bits: int
    fraction_bits: int

    @property
    def sign(self) -> int:
        return 1 << (self.exponent_bits + self.fraction_bits)

    @property
    def bias(self) -> int:
        return (1 << (self.exponent_bits - 1)) - 1

    @property
    def inf(self) -> int:
        return self.sign - (1 << self.fraction_bits)

    @property
    def nan(self) -> int:
        return self.sign - 1

    @property
    def one(self) -> int:
        return self.bias << self.fraction_bits

    def magnitude(self, a: int) -> int:
        return a & (self.sign - 1)

    def is_nan(self, a: int) -> bool:
        return self.magnitude(a) > self.inf

    def is_inf(self, a: int) -> bool:
        return self.magnitude(a) == self.inf

    def is_zero(self, a: int) -> bool:
        return self.magnitude(a) == 0

    def value(self, a: int) -> Fraction:
        """The number that finite bits stand for. An infinity comes out above all of them."""
        exponent, fraction = divmod(self.magnitude(a), 1 << self.fraction_bits)
        if exponent:
            fraction += 1 << self.fraction_bits
        scale = power(max(exponent, 1) - self.bias - self.fraction_bits)
        return scale * (-fraction if a & self.sign else fraction)

    def nearest(self, exact: Fraction | float, zero: int = 0) -> int:
        """Rounds to nearest, ties to even. An exact zero gives the bits `zero`."""
        top, bottom = abs(exact).as_integer_ratio()
        if top == 0:
            return zero
        exponent = top.bit_length() - bottom.bit_length()
        if top << max(-exponent, 0) < bottom << max(exponent, 0):
            exponent -= 1
        exponent = max(exponent, 1 - self.bias)
        shift = self.fraction_bits - exponent
        top, bottom = top << max(shift, 0), bottom << max(-shift, 0)
        steps, rest = divmod(top, bottom)
        if 2 * rest > bottom or (2 * rest == bottom and steps & 1):
            steps += 1
        bits = min(((exponent + self.bias - 1) << self.fraction_bits) + steps, self.inf)
        return bits | (self.sign if exact < 0 else 0)

    def fma(self, a: int, b: int, c: int) -> int:
        if self.is_nan(a) or self.is_nan(b) or self.is_nan(c):
            return self.nan
        sign = (a ^ b) & self.sign
        if self.is_inf(a) or self.is_inf(b):
            cancels = self.is_inf(c) and c & self.sign != sign
            return self.nan if self.is_zero(a) or self.is_zero(b) or cancels else self.inf | sign
        if self.is_inf(c):
            return c
        return self.nearest(self.value(a) * self.value(b) + self.value(c), zero=sign & c)

    def add(self, a: int, b: int) -> int:
        return self.fma(a, self.one, b)

    def sub(self, a: int, b: int) -> int:
        return self.add(a, b ^ self.sign)

    def mul(self, a: int, b: int) -> int:
        return self.fma(a, b, self.sign)  # Adding -0 changes nothing, not even a zero's sign.

    def div(self, a: int, b: int) -> int:
        sign = (a ^ b) & self.sign
        undefined = (self.is_inf(a) and self.is_inf(b)) or (self.is_zero(a) and self.is_zero(b))
        if self.is_nan(a) or self.is_nan(b) or undefined:
            return self.nan
        if self.is_inf(a) or self.is_zero(b):
            return self.inf | sign
        return sign if self.is_inf(b) else self.nearest(self.value(a) / self.value(b), zero=sign)

    def sqrt(self, a: int) -> int:
        if self.is_zero(a) or a == self.inf:
            return a
        if self.is_nan(a) or a & self.sign:
            return self.nan
        places = self.bias + 2 * self.fraction_bits
        square = int(self.value(a) * power(2 * places))
        root = math.isqrt(square)
        # Half a unit stands for any remainder: it is far below the last place, and breaks a tie.
        return self.nearest((2 * root + (root * root != square)) * power(-places - 1))

    def rank(self, a: int) -> int:
        """Orders numbers, with -0 below +0."""
        return -1 - self.magnitude(a) if a & self.sign else a

    def min(self, *operands: int) -> int:
        return min((a for a in operands if not self.is_nan(a)), key=self.rank, default=self.nan)

    def max(self, *operands: int) -> int:
        return max((a for a in operands if not self.is_nan(a)), key=self.rank, default=self.nan)

    def convert(self, source: "Format", a: int) -> int:
        sign = self.sign if a & source.sign else 0
        if source.is_nan(a):
            return self.nan
        return self.inf | sign if source.is_inf(a) else self.nearest(source.value(a), zero=sign)


F16 = Format("f16", 5, 10)
BF16 = Format("bf16", 8, 7)
F32 = Format("f32", 8, 23)
F64 = Format("f64", 11, 52)
FORMATS = {each.name: each for each in (F16, BF16, F32, F64)}
