"""Control flow: which lanes run what, and where they rejoin."""

from collections.abc import Callable, Iterator

from .case import Buffer, Case, case, output, unset
from .flow_model import Block, Call, Coin, If, Leave, Loop, Note, flow_case
from .kernel import flag, repeat
from .operands import Dice

RARE, OFTEN, NEARLY_ALWAYS = Coin(64), Coin(192), Coin(248)
EXITS = {"break": "3.3", "continue": "3.3", "return": "3.4", "halt": "3.5"}


def leave(kind: str, coin: Coin = RARE) -> Leave:
    """The version 1 spelling of a conditional exit."""
    return Leave(f"{kind} p1" if kind in ("break", "continue") else f"@p1 {kind}", coin)


def around_exit(kind: str, block: Block) -> Block:
    """Puts a block where this kind of exit has something to leave."""
    loop: Block = [Loop(3, [Note(), *block, Note()]), Note()]
    return [Call(loop)] if kind == "return" else loop


def branches() -> Iterator[Case]:
    for who, coin in (("some", Coin()), ("all", Coin(256)), ("none", Coin(0)), ("few", Coin(12))):
        text = f"{who} of the lanes take the branch"
        yield flow_case(f"if-{who}", "3.2", text, [If(coin, [Note()])], 70)
        yield flow_case(f"if-else-{who}", "3.2", text, [If(coin, [Note()], [Note()])], 70)
    shapes: dict[str, Block] = {
        "empty-sides": [If(Coin(), [], [Note()]), If(Coin(), [Note()], []), If(Coin(), [])],
        "negated": [If(RARE, [Note()], [Note()], negated=True)],
        "in-both-sides": [If(Coin(), *([If(Coin(), [Note()], [Note()]), Note()] for _ in "ab"))],
        "around-loops": [If(Coin(), *([Loop(3, [leave("break"), Note()]), Note()] for _ in "ab"))],
    }
    for name, body in shapes.items():
        yield flow_case(f"if-{name}", "3.2", "lanes rejoin after each endif", body)


def exits() -> Iterator[Case]:
    for kind, section in EXITS.items():
        some, every = leave(kind), leave(kind, Coin(256))
        spelled = Leave(f"@!p1 {kind}", OFTEN)
        settings: dict[str, Block] = {
            "plain": [some],
            "all-lanes": [every],
            "negated-guard": [spelled],
            "in-if": [If(Coin(), [leave(kind, Coin()), Note()])],
            "in-then": [If(RARE, [Note(), every], [Note()])],
            "in-else": [If(OFTEN, [Note()], [Note(), every, Note()])],
            "in-both-sides": [If(Coin(), [some, Note()], [some, Note()])],
            "three-ifs-deep": [
                If(OFTEN, [If(OFTEN, [If(Coin(), [every]), Note()]), Note()], [Note()])
            ],
            "in-inner-loop": [Loop(2, [If(Coin(), [some, Note()]), Note()])],
            "bare-in-if": [If(RARE, [Leave(kind), Note()], [Note()])],
        }
        if kind in ("break", "continue"):
            settings["negated-operand"] = [Leave(f"{kind} !p1", OFTEN)]
        for name, block in settings.items():
            text = f"lanes that {kind} stay out until their own rejoining point"
            yield flow_case(f"{kind}-{name}", f"{section} 3.6", text, around_exit(kind, block))
    text = "lanes leave one loop in four different ways"
    mixed: Block = [If(Coin(), [leave(kind, Coin(48)), Note()]) for kind in EXITS]
    yield flow_case("every-exit", "3.6", text, around_exit("return", mixed), 70)
    text = "return outside a call halts"
    yield flow_case("return-halts", "3.5", text, [Loop(2, [If(Coin(), [leave("return")]), Note()])])


def calls() -> Iterator[Case]:
    shared: Block = [Note(), leave("return"), Note()]
    shapes: dict[str, tuple[str, Block]] = {
        "twice": ("each call returns to its own place", [Call(shared), Note(), Call(shared)]),
        "guarded": ("only lanes that pass the guard call", [Call(shared, Coin())]),
        "by-none": ("a call that no lane makes", [Call(shared, Coin(0))]),
        "from-both-sides": (
            "the two sides of an if do not meet in a function that both call",
            [If(Coin(), [Call(shared), Note()], [Call(shared), Note()])],
        ),
        "halting": (
            "a halt in a call is for good",
            [Call([Call([leave("halt"), Note()]), Note()])],
        ),
        "in-loop": (
            "a callee's loop and exits leave the caller's loop alone",
            [Loop(3, [leave("continue"), Call([Loop(2, [leave("break"), *shared])]), Note()])],
        ),
    }
    for name, (text, body) in shapes.items():
        yield flow_case(f"call-{name}", "3.4", text, body)


def nest(depth: int, wrap: Callable[[int, Block], Block], core: Block) -> Block:
    """Level 0 is the outermost."""
    for level in reversed(range(depth)):
        core = wrap(level, core)
    return core


def in_if(level: int, inner: Block) -> Block:
    return [If(NEARLY_ALWAYS, inner), *[Note()] * (level % 4 == 0)]


def in_else(level: int, inner: Block) -> Block:
    return [If(Coin(8), [Note()] * (level % 4 == 1), inner), *[Note()] * (level % 4 == 0)]


def in_loop(level: int, inner: Block) -> Block:
    exit_here = leave("break" if level % 4 < 2 else "continue", Coin(8))
    return [Loop(2 if level % 14 == 2 else 1, [exit_here, *inner]), *[Note()] * (level % 4 == 0)]


def in_any(level: int, inner: Block) -> Block:
    return (in_if, in_loop, in_else)[level % 3](level, inner)


def in_call(level: int, inner: Block) -> Block:
    return [Call([leave("return", Coin(8 if level < 8 else 0)), *inner]), *[Note()] * (level < 8)]


def deep() -> Iterator[Case]:
    for name, wrap in (("if", in_if), ("else", in_else), ("loop", in_loop), ("mixed", in_any)):
        yield flow_case(f"depth-32-{name}", "3.8 5.1", "32 nested blocks", nest(32, wrap, [Note()]))
    for kind, section in EXITS.items():
        body = around_exit(kind, nest(31, in_if, [leave(kind, Coin()), Note()]))
        yield flow_case(f"depth-32-{kind}", f"{section} 3.6", f"{kind} through 31 ifs", body)
    for kind in ("return", "halt"):
        body = nest(8, in_call, [leave(kind), Note()])
        yield flow_case(f"calls-8-deep-{kind}", "3.4 3.9", f"{kind} in the eighth call", body)
    body = nest(8, lambda n, inner: in_call(n, nest(4, in_any, inner)), [leave("halt"), Note()])
    yield flow_case("calls-8-deep-32-blocks", "3.4 5.1", "four blocks in each of 8 calls", body)
    yield flow_case(
        "calls-64-deep", "3.9", "the deepest calls allowed", nest(64, in_call, [Note()])
    )


def random_block(dice: Dice, depth: int, kinds: list[str]) -> Block:
    block: Block = []
    for _ in range(1 + dice.below(2)):
        choice = dice.below(6) if depth else 6
        if choice < 3:
            sides = [random_block(dice, depth - 1, kinds) for _ in range(1 + dice.bits(1))]
            block.append(If(Coin(dice.pick([128, 192])), *sides))
        elif choice < 5:
            block.append(Loop(2, random_block(dice, depth - 1, ["break", "continue", *kinds])))
        elif choice == 5:
            block.append(Call(random_block(dice, depth - 1, ["return", "return", "halt"])))
        else:
            block.append(leave(kinds[dice.below(len(kinds))], Coin(48)))
    return [*block, Note()]


def mixtures() -> Iterator[Case]:
    for number in range(10):
        body = random_block(Dice(f"mixture {number}"), 3, ["halt"])
        yield flow_case(f"mixture-{number}", "3.6", "a seeded mixture of all constructs", body, 70)


def details() -> Iterator[Case]:
    keys = Dice("details").words(40, 4)

    def each(name: str, sections: str, text: str, code: str, result: Callable[[int], int]) -> Case:
        kernel = f"device_load_u8 %key, keys[%t] | imad %to, %t, =4, %out | {code}"
        kernel = kernel.replace("SAVE", "device_store_u32 %to, %x")
        buffers = Buffer("keys", keys, kind="u8"), output([result(key) for key in keys])
        return case(f"flow/{name}", sections, text, kernel, *buffers, threads=40)

    odd = flag("p1", 0)
    yield each(
        "if-reads-once",
        "3.2",
        "changing the predicate inside does not move a lane to the else side",
        f"{odd} | if p1 | icmp_ne p1, %t, %t | iadd %x, %x, =1 | else | iadd %x, %x, =2 | endif | SAVE",
        lambda key: 1 if key & 1 else 2,
    )
    yield each(
        "trips-by-lane",
        "3.3",
        "a counter keeps the value with which its lane left",
        f"{repeat('%n', '%key', 'iadd %x, %x, %n')} | imad %x, %x, =256, %n | SAVE",
        lambda key: sum(range(key)) * 256 + key,
    )
    yield each(
        "value-from-last-trip",
        "3.3",
        "a value that is the same in all active lanes stays with each",
        repeat("%n", "=12", "imul %x, %n, =7 | icmp_eq p1, %n, %key | break p1") + " | SAVE",
        lambda key: 7 * min(key, 11),
    )
    yield each(
        "value-across-continue",
        "3.3",
        "a lane that continues keeps its value for the next trip",
        """loop | iadd %n, %n, =1 | icmp_gt p1, %n, =4 | break p1 | imad %x, %x, =5, %last
        shr %bit, %key, %n | and %bit, %bit, =1 | icmp_ne p1, %bit, =0 | continue p1
        mov %last, %n | endloop | SAVE""",
        lambda key: sum(
            5 ** (4 - n) * max((m for m in range(1, n) if not key >> m & 1), default=0)
            for n in range(1, 5)
        ),
    )
    yield each(
        "value-for-else-side",
        "3.2",
        "the else side reads what the if side has overwritten",
        f"{odd} | mov_imm %y, 5 | if p1 | mov_imm %y, 9 | mov %x, %y | else | iadd %x, %y, =1 | endif | SAVE",
        lambda key: 9 if key & 1 else 6,
    )
    yield each(
        "value-across-return",
        "3.4",
        "caller and callee share registers and predicates",
        f"""{odd} | mov_imm %x, 3 | call f | @p2 iadd %x, %x, =100 | SAVE | halt
        f: | @p1 return | mov_imm %x, 8 | icmp_gt p2, %key, =7 | return""",
        lambda key: 3 if key & 1 else 8 + 100 * (key > 7),
    )
    yield each(
        "guard-and-operand",
        "3.1 3.3",
        "a guarded break needs both predicates",
        f"{odd} | {flag('p2', 1)} | " + repeat("%x", "=3", "@p1 break p2") + " | SAVE",
        lambda key: 0 if key & 3 == 3 else 3,
    )
    yield each(
        "guard-inside-if",
        "3.1",
        "a guard cannot wake a lane that the if has left out",
        f"""{odd} | {flag("p2", 1)} | if p1 | @p2 iadd %x, %x, =1 | @!p2 iadd %x, %x, =2
        @!p1 iadd %x, %x, =4 | endif | SAVE""",
        lambda key: (0, 2, 0, 1)[key & 3],
    )
    yield each(
        "four-predicates",
        "1.3 3.1",
        "each predicate is its own, with either sense",
        " | ".join(flag(f"p{n}", n) for n in range(4))
        + "".join(f"| @p{n} or %x, %x, ={1 << n} | @!p{n} or %x, %x, ={16 << n}" for n in range(4))
        + "| SAVE",
        lambda key: key | (15 - key) << 4,
    )
    yield each(
        "label-falls-through",
        "3.4 8.6",
        "code runs on through a label",
        "call second | call first | SAVE | halt | first: | iadd %x, %x, %key | second: | imad %x, %x, =2, =1 | return",
        lambda key: (1 + key) * 2 + 1,
    )
    yield each(
        "end-of-code-in-call",
        "3.5",
        "a lane that passes the end of the code halts, even in a call",
        f"{odd} | @p1 call last | mov_imm %x, 1 | SAVE | halt | last: | mov_imm %x, 2 | SAVE",
        lambda key: 2 if key & 1 else 1,
    )
    yield each(
        "call-to-the-end",
        "3.5 3.8",
        "a call to the end of the code halts",
        f"{odd} | @p1 call last | mov_imm %x, 1 | SAVE | last:",
        lambda key: unset() if key & 1 else 1,
    )
    yield each(
        "wait-and-nop",
        "3.7 9.13",
        "wait and nop change nothing",
        f"{odd} | mov %x, %key | nop | wait | @p1 nop | @!p1 wait | if p1 | nop | wait | endif | SAVE",
        lambda key: key,
    )
    yield each(
        "depth-256",
        "3.8",
        "the deepest nesting allowed",
        f"{odd} | {'if p1 | ' * 256} mov %x, %key | {'endif | ' * 256} iadd %x, %x, =1 | SAVE",
        lambda key: key + 1 if key & 1 else 1,
    )
    yield each(
        "unreachable-recursion",
        "3.9",
        "recursion that nothing reaches is allowed",
        "mov %x, %key | SAVE | halt | again: | call again | return",
        lambda key: key,
    )


def cases() -> Iterator[Case]:
    for group in (branches, exits, calls, deep, mixtures, details):
        yield from group()
