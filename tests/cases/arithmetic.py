"""Every instruction that works lane by lane: on its edges, and in every setting."""

from collections.abc import Iterator, Sequence

from .case import Buffer, Case, case, output, split
from .floats import F32, FORMATS, power
from .kernel import flag
from .lanes import MEANINGS
from .operands import Dice, Row, around, edge_rows, float_edges, listed_rows
from .table import INSTRUCTIONS, Instruction
from .transcendentals import ONE, PI, ROUTINES, TRUE_VALUES

ARITIES = {"BINARY": 2, "COMPARE": 2, "TERNARY": 3, "SELECT": 3, "QUATERNARY": 4}
RULES = {"9.1": "4.1", "9.2": "4.2", "9.3": "4.3 4.4", "9.4": "4.6", "9.5": "4.3", "9.6": "4.7"}


def routine_inputs(name: str, dice: Dice) -> list[int]:
    """Both sides of each branch of a routine, and the places where it loses most."""
    if name == "fexp2":
        values = around(F32, 0.5, 1, 10.5, 126, 127.5, 128, 140.25, 149, 150, 160, 1e9)
        values += [F32.nearest(dice.below(280_000) / 1000 - 150) for _ in range(40)]
    elif name == "flog2":
        values = around(F32, 1, 2**0.5, 0.5**0.5, 2, 10, power(-126), power(-140), power(100))
        values += (
            dice.words(30, 31) + dice.words(8, 22) + [F32.magnitude(a) for a in dice.reals(30)]
        )
    else:
        turns = (1, 2, 3, 4, 101, 29_327, 83_443)
        values = around(F32, 1, 2**17, *(n * PI / (2 * ONE) for n in turns))
        values += [
            exponent << 23 | dice.bits(23) | dice.bits(1) << 31 for exponent in range(100, 255, 2)
        ]
        values += dice.reals(30)
        # Reducing these carries between words, and their sines are small enough to show it.
        values += [0x49ADAA8B, 0x53BDF11C, 0x62932C0C, 0x71CB57E4, 0x7B815AF5]
    return float_edges(F32) + values + [0x46B3EAD7, 0x3E14EAC4, 0xBEE04676, 0x3FB2AC7D]


class Subject:
    """One instruction, and the pieces of kernel that feed it and collect what it gives."""

    def __init__(self, row: Instruction) -> None:
        self.row = row
        self.dice = Dice(row.name)
        self.meaning = ROUTINES.get(row.name) or MEANINGS[row.name]
        self.letters = "abcd"[: ARITIES.get(row.form, 1)]
        self.source_words = 2 if row.source == "f64" else 1
        self.result_words = 2 if row.result == "f64" else 1
        self.compares = row.form == "COMPARE"
        self.sources = [f"%{letter}/{self.source_words}" for letter in self.letters]
        self.rules = "4.5" if row.form == "ROUTINE" else RULES.get(row.section, "")
        if row.form == "ROUTINE":
            self.rows: list[Row] = [(a,) for a in routine_inputs(row.name, self.dice)]
        else:
            self.rows = edge_rows(row, len(self.letters), self.dice)

    def sample(self, count: int) -> list[Row]:
        """Edges and ordinary values in turn."""
        edges = [self.rows[n] for n in self.dice.order(len(self.rows))]
        return [self.ordinary() if n % 3 == 2 else edges[n % len(edges)] for n in range(count)]

    def ordinary(self) -> Row:
        return tuple(self.dice.operand(self.row.source) for _ in self.letters)

    def load(self, index: str = "%t") -> str:
        return "\n".join(
            f"device_load_u{32 * self.source_words} {source}, in_{letter}[{index}]"
            for letter, source in zip(self.letters, self.sources)
        )

    def apply(self, sources: Sequence[str] = (), guard: str = "", result: str = "%r") -> str:
        first, *rest = sources or self.sources
        setup = ""
        if self.row.form == "SELECT":
            setup, first = f"icmp_ne p3, {first}, =0", "p3"
        operands = ", ".join(["p3" if self.compares else result, first, *rest])
        return f"{setup} | {guard} {self.row.name} {operands}"

    def store(self, offset: int = 0, index: str = "%t", result: str = "%r") -> str:
        place = f"out[{index} + {offset}]"
        if self.compares:
            return f"select %r, p3, =1, =0 | device_store_u8 {place}, %r"
        words = self.result_words
        return f"device_store_u{32 * words} {place}, {result}" + f"/{words}" * (result == "%r")

    def preset(self) -> str:
        """Gives the destination the value that `kept` expects of a lane that sits out."""
        if self.compares:
            return flag("p3", 2)
        return " | ".join(f"iadd %r+{n}, %key, =0x12345670" for n in range(self.result_words))

    def kept(self, key: int) -> int:
        if self.compares:
            return key >> 2 & 1
        return (key + 0x12345670) * (1 if self.result_words == 1 else 0x100000001)

    def results(self, values: list[int], ulps: int = 0) -> Buffer:
        kind = self.row.result.removesuffix("x2")
        if self.compares:
            return output(values, "u8")
        if kind not in FORMATS or self.row.form == "SIGN":
            return output(values)
        return output(values if kind in ("f32", "f64") else split(values, 32, 16), kind, ulps=ulps)

    def make(
        self, what: str, sections: str, description: str, kernel: str, rows: list[Row],
        *others: Buffer, **launch: int,
    ) -> Case:  # fmt: skip
        kind = self.row.source if self.row.source in ("f32", "f64", "i32") else "u32"
        inputs = [
            Buffer(f"in_{letter}", column, kind=kind)
            for letter, column in zip(self.letters, zip(*rows))
        ]
        return case(
            f"{self.row.name}/{what}",
            f"{self.row.section} {self.rules} {sections}",
            description,
            kernel,
            *inputs,
            *others,
            **({"threads": len(rows)} | launch),
        )

    def plain(self, index: str = "%t") -> str:
        return f"{self.load(index)} | {self.apply()} | {self.store(index=index)}"

    def edges(self) -> Case:
        expect = self.results([self.meaning(*row) for row in self.rows])
        return self.make("edges", "", "a row of operands a lane", self.plain(), self.rows, expect)

    def accuracy(self) -> Case:
        expect = self.results([TRUE_VALUES[self.row.name](*row) for row in self.rows], ulps=2)
        text = "within 2 ULP of the true value"
        return self.make("accuracy", "", text, self.plain(), self.rows, expect)

    def uniform(self) -> Case:
        rows = listed_rows(self.row.name) + self.sample(30)
        expect = self.results([self.meaning(*row) for row in rows])
        text = "all lanes of a workgroup have the same operands"
        kernel = self.plain("%g")
        return self.make("uniform", "", text, kernel, rows, expect, threads=5, grid=len(rows))

    def constants(self) -> Case:
        """Compilers and interpreters both have other ways for an operand that they know."""
        rows, kernel, expect = self.sample(9), [self.load()], []
        places = range(len(self.letters))
        for fixed in dict.fromkeys([*((n,) for n in places), tuple(places[1:]), tuple(places)]):
            for known in self.sample(3 if len(places) < 3 else 1) if fixed else []:
                sources = list(self.sources)
                for n in fixed:
                    sources[n] = f"%k{n}"
                    words = split([known[n]], 32 * self.source_words, 32)
                    kernel += [f"mov_imm %k{n}+{at}, {word:#x}" for at, word in enumerate(words)]
                kernel += [self.apply(sources), self.store(len(expect))]
                for row in rows:
                    expect.append(
                        self.meaning(*((known if n in fixed else row)[n] for n in places))
                    )
        text = "each operand in turn is a constant, and then all are"
        return self.make("constants", "", text, "\n".join(kernel), rows, self.results(expect))

    def masked(self, what: str, sections: str, text: str, lanes: int, *ways: str) -> Case:
        """Runs the instruction once for each way of leaving lanes out."""
        rows, keys = self.sample(lanes), self.dice.words(lanes, 3)
        kernel, expect = [self.load(), "device_load_u8 %key, keys[%t]"], []
        for way in ways:
            predicate = way[way.index("p") :][:2]
            bit = int(predicate[1]) % 2
            if way.startswith("@"):
                code = self.apply(guard=way)
            else:
                code = f"{way} | {self.apply()} | endif"
            kernel += [flag(predicate, bit), self.preset(), code, self.store(len(expect))]
            wanted = "!" not in way and "else" not in way
            for row, key in zip(rows, keys):
                expect.append(self.meaning(*row) if key >> bit & 1 == wanted else self.kept(key))
        others = Buffer("keys", keys, kind="u8"), self.results(expect)
        return self.make(what, f"1.2 {sections}", text, "\n".join(kernel), rows, *others)

    def overlap(self) -> Case:
        rows, kernel, expect = self.sample(9), [self.load()], []
        places = range(len(self.letters))
        # The shared source starts at %w+1. A pair can also meet it with just one of its halves.
        starts = range(2 - self.result_words, 1 + self.source_words)
        for shared in dict.fromkeys([*((n,) for n in places), tuple(places)]):
            for start in starts if len(shared) == 1 else [1]:
                letter = self.letters[shared[0]]
                kernel += [f"mov %w+{1 + n}, %{letter}+{n}" for n in range(self.source_words)]
                sources = ["%w+1" if n in shared else self.sources[n] for n in places]
                result = f"%w+{start}" if start else "%w/4"
                kernel += [
                    self.apply(sources, result=result),
                    self.store(len(expect), result=result),
                ]
                for row in rows:
                    expect.append(
                        self.meaning(*(row[shared[0] if n in shared else n] for n in places))
                    )
        text = "the destination is also a source"
        return self.make("overlap", "1.3", text, "\n".join(kernel), rows, self.results(expect))

    def own_guard(self) -> Case:
        rows, keys = self.sample(20), self.dice.words(20, 3)
        kernel = [self.load(), "device_load_u8 %key, keys[%t]"]
        for n, guard in enumerate(("@p3", "@!p3")):
            kernel += [self.preset(), self.apply(guard=guard), self.store(20 * n)]
        expect = [self.kept(key) and self.meaning(*row) for row, key in zip(rows, keys)]
        expect += [self.kept(key) or self.meaning(*row) for row, key in zip(rows, keys)]
        others = Buffer("keys", keys, kind="u8"), self.results(expect)
        text = "the destination is also the guard"
        return self.make("overlap", "3.1", text, "\n".join(kernel), rows, *others)

    def cases(self) -> Iterator[Case]:
        yield self.edges()
        if self.row.form == "ROUTINE":
            yield self.accuracy()
        yield self.uniform()
        yield self.constants()
        yield self.own_guard() if self.compares else self.overlap()
        text = "lanes that are left out keep their destination"
        yield self.masked("guarded", "3.1", text, 11, "@p1", "@!p2")
        yield self.masked("guarded-p0", "3.1", text, 9, "@p0")
        yield self.masked(
            "divergent", "3.2", text, 35, "if p1" if self.dice.bits(1) else "if p2 | else"
        )


def cases_of(*sections: str) -> Iterator[Case]:
    for row in INSTRUCTIONS.values():
        if row.section in sections and (row.name in MEANINGS or row.name in ROUTINES):
            yield from Subject(row).cases()
