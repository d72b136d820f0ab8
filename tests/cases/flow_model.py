"""Structured programs, each statement with its assembly and with what it does to one thread.

There are no masks here. A thread runs alone, as in any sequential language, and notes where it has
been. Two lanes of a wave are active together exactly when they note the same place: the same
statement, through the same calls, in the same iterations.
"""

from dataclasses import dataclass, field

from .case import Case, case, output
from .lanes import WORD
from .operands import Dice

STIR = 0x9E3779B1
Place = tuple[object, ...]


@dataclass
class Thread:
    key: int
    notes: list[tuple[int, Place]] = field(default_factory=list)


@dataclass(frozen=True)
class Coin:
    """A condition that holds `odds` times in 256, differently for each thread and each toss."""

    odds: int = 128

    def toss(self, thread: Thread) -> bool:
        thread.key = (thread.key * STIR + 1) & WORD
        return thread.key >> 24 < self.odds

    def text(self) -> str:
        limit = min(self.odds << 24, WORD)
        return f"imad %key, %key, ={STIR:#x}, =1 | ucmp_lt p1, %key, ={limit:#x}"


@dataclass(eq=False)
class Note:
    """Folds its own number, and the weights of the active lanes, into the thread's results."""


@dataclass(eq=False)
class If:
    coin: Coin
    then: "Block"
    otherwise: "Block | None" = None
    negated: bool = False


@dataclass(eq=False)
class Loop:
    trips: int
    body: "Block"


@dataclass(eq=False)
class Call:
    body: "Block"
    coin: Coin | None = None


@dataclass(eq=False)
class Leave:
    """`spelling` is the instruction, as `break p1`, `@!p1 return` or `halt`."""

    spelling: str
    coin: Coin = Coin(256)


Block = list[Note | If | Loop | Call | Leave]


class Program:
    def __init__(self, body: Block) -> None:
        self.numbers: dict[Note, int] = {}
        self.functions: dict[int, str] = {}
        self.text = "\n".join([self.write(body, 0), "halt", *self.functions.values()])

    def write(self, block: Block, loops: int) -> str:
        lines = []
        for each in block:
            match each:
                case Note():
                    number = self.numbers.setdefault(each, len(self.numbers) + 1)
                    lines.append(f"mov_imm %n, {number} | imad %path, %path, =37, %n")
                    lines.append("wave_reduce_add %n, %weight | imad %met, %met, =37, %n")
                    lines.append(
                        "device_store_u16 %path_at, %path | device_store_u16 %met_at, %met"
                    )
                case If():
                    lines += [each.coin.text(), "if !p1" if each.negated else "if p1"]
                    lines.append(self.write(each.then, loops))
                    if each.otherwise is not None:
                        lines += ["else", self.write(each.otherwise, loops)]
                    lines.append("endif")
                case Loop():
                    left = f"%left{loops}"
                    lines.append(f"mov_imm {left}, {each.trips} | loop")
                    lines.append(f"icmp_eq p2, {left}, =0 | break p2 | isub {left}, {left}, =1")
                    lines += [self.write(each.body, loops + 1), "endloop"]
                case Call():
                    guard = f"{each.coin.text()} | @p1 " if each.coin else ""
                    lines.append(f"{guard}call {self.function(each.body, loops)}")
                case Leave():
                    lines += [each.coin.text()] * ("p1" in each.spelling) + [each.spelling]
        return "\n".join(lines)

    def function(self, body: Block, loops: int) -> str:
        """Calls that share a body share a label, so they must stand in equally many loops."""
        fresh = id(body) not in self.functions
        self.functions.setdefault(id(body), "")
        label = f"f{list(self.functions).index(id(body))}"
        if fresh:
            self.functions[id(body)] = f"{label}: | {self.write(body, loops)} | return"
        return label

    def run(self, block: Block, thread: Thread, place: Place) -> str | None:
        """Returns the instruction by which the thread left the block early, if it did."""
        for each in block:
            left = None
            match each:
                case Note():
                    thread.notes.append((self.numbers[each], place))
                case If():
                    side = each.then if each.coin.toss(thread) != each.negated else each.otherwise
                    left = self.run(side or [], thread, place)
                case Loop():
                    for trip in range(each.trips):
                        left = self.run(each.body, thread, (*place, trip))
                        if left not in (None, "continue"):
                            break
                    left = None if left in ("break", "continue") else left
                case Call():
                    if not each.coin or each.coin.toss(thread):
                        left = self.run(each.body, thread, (*place, each))
                    left = None if left == "return" else left
                case Leave():
                    spelling = each.spelling
                    if "p1" not in spelling or each.coin.toss(thread) != ("!" in spelling):
                        left = next(word for word in spelling.split() if "p1" not in word)
            if left:
                return left
        return None


def fold(values: list[int]) -> int:
    total = 0
    for value in values:
        total = (total * 37 + value) & 0xFFFF
    return total


def flow_case(name: str, sections: str, text: str, body: Block, threads: int = 37) -> Case:
    body = [Note(), *body, Note()]
    program, seed = Program(body), Dice(name).bits(32)
    everyone = [Thread((t + seed) ** 2 * STIR & WORD) for t in range(threads)]
    for thread in everyone:
        program.run(body, thread, ())

    def met(width: int) -> list[int]:
        weights: dict[object, int] = {}
        for t, thread in enumerate(everyone):
            for note in thread.notes:
                weights[t // width, note] = weights.get((t // width, note), 0) + t * t + 1
        return [
            fold([weights[t // width, note] for note in thread.notes])
            for t, thread in enumerate(everyone)
        ]

    paths = [fold([number for number, _ in thread.notes]) for thread in everyone]
    kernel = f"""iadd %key, %t, ={seed:#x} | imul %key, %key, %key | imul %key, %key, ={STIR:#x}
        imad %weight, %t, %t, =1 | imad %path_at, %t, =2, %paths | imad %met_at, %t, =2, %company
        {program.text}"""
    results = output(paths, "u16", "paths"), output(met, "u16", "company")
    return case(f"flow/{name}", f"9.12 {sections}", text, kernel, *results, threads=threads)
