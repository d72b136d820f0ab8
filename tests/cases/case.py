"""Cases as Python values, and as the JSON of docs/case-format.md."""

import itertools
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .kernel import expand

WIDTHS = (4, 8, 16, 32, 64)
# What outputs hold at first. No part of it is a NaN in any format, so a missing store shows.
UNSET = 0xA5A5A5A5A5A5A5A5

Case = dict[str, Any]
Values = Sequence[int]
Expectation = Values | Callable[[int], Values]


def bits_of(kind: str) -> int:
    return int(kind.lstrip("bfiu"))


def unset(bits: int = 32) -> int:
    return UNSET % (1 << bits)


def split(values: Iterable[int], bits: int, part: int) -> list[int]:
    """Cuts values into little-endian parts."""
    return [value >> at & (1 << part) - 1 for value in values for at in range(0, bits, part)]


def elements(values: Iterable[int], kind: str = "u8") -> str:
    modulus = 1 << bits_of(kind)
    runs = ((value, len(list(run))) for value, run in itertools.groupby(values))
    return " ".join(f"{value % modulus:x}" + (f"*{n}" if n > 1 else "") for value, n in runs)


@dataclass
class Scalar:
    name: str
    value: int
    kind: str = "u32"

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "type": self.kind, "value": elements([self.value], self.kind)}


@dataclass
class Buffer:
    """`expect` is a list, or a function of the wave width. Without it, nothing may change."""

    name: str
    data: Values
    expect: Expectation | None = None
    kind: str = "u32"
    ulps: int = 0
    scratch: bool = False

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"name": self.name, "type": self.kind}
        fields["data"] = elements(self.data, self.kind)
        if callable(self.expect):
            texts = {str(width): elements(self.expect(width), self.kind) for width in WIDTHS}
            fields["expect"] = texts["32"]
            fields["expect_by_width"] = {
                w: text for w, text in texts.items() if text != texts["32"]
            }
        elif self.expect is not None:
            fields["expect"] = elements(self.expect, self.kind)
        fields.update(ulps=self.ulps, scratch=self.scratch)
        return {key: value for key, value in fields.items() if value}


def output(expect: Expectation, kind: str = "u32", name: str = "out", ulps: int = 0) -> Buffer:
    count = len(expect(32) if callable(expect) else expect)
    return Buffer(name, [unset(bits_of(kind))] * count, expect, kind, ulps)


def three(size: int | Sequence[int]) -> list[int]:
    return [size, 1, 1] if isinstance(size, int) else list(size)


def case(
    name: str,
    sections: str,
    description: str,
    shorthand: str = "",
    *arguments: Scalar | Buffer,
    threads: int | Sequence[int] | None = None,
    grid: int | Sequence[int] | None = None,
    **fields: Any,
) -> Case:
    """`shorthand` is the kernel, as kernel.py reads it, and `fields` go into the JSON as they are."""
    made: Case = {"name": name, "description": description}
    made["sections"] = list(dict.fromkeys(sections.split()))
    if shorthand:
        address = fields.get("address_bits", 32) // 32
        sizes = {
            each.name: address if isinstance(each, Buffer) else 1 + (each.kind == "f64")
            for each in arguments
        }
        made["assembly"] = expand(shorthand, sizes)
    if threads is not None:
        made["workgroup"] = three(threads)
    if grid is not None:
        made["grid"] = three(grid)
    if arguments:
        made["arguments"] = [each.as_json() for each in arguments]
    return made | fields


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def field_text(key: str, value: Any) -> str:
    if key in ("arguments", "memory"):
        return f'"{key}": [\n   ' + ",\n   ".join(map(compact, value)) + "]"
    return f'"{key}": ' + compact(value)


def file_text(cases: Iterable[Case]) -> str:
    """A field or a buffer to a line, so that a change to a case makes a small diff."""
    texts = (",\n  ".join(field_text(*field) for field in each.items()) for each in cases)
    body = ",\n".join(f" {{{text}}}" for text in texts)
    return f'{{"format": "wave-cases", "version": 1, "cases": [\n{body}\n]}}\n'
