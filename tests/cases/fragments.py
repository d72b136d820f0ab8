"""The 4 x 4 matrices that each thread has to itself."""

from collections.abc import Callable, Iterator

from .case import Buffer, Case, case, output, unset
from .floats import F32
from .memory import memory_case
from .operands import Dice, float_edges
from .table import INSTRUCTIONS

Matrix = list[int]
ZERO: Matrix = [0] * 16
# A thread's part of memory holds A, B and then C.
PLACES = "imad %pa, %t, =192, %base | iadd %pb, %pa, =64 | iadd %pc, %pa, =128"
LOAD_A, LOAD_B = "mma_load_a r1, %pa, =16", "mma_load_b r2, %pb, =16"
COMPUTE, STORE = "mma_compute r1, r2, r3", "mma_store_c %pc, =16, r3"
STEPS = {"mma_load_a": LOAD_A, "mma_load_b": LOAD_B, "mma_compute": COMPUTE, "mma_store_c": STORE}
ALL_STEPS = " | ".join(STEPS.values())


def product(a: Matrix, b: Matrix, c: Matrix = ZERO) -> Matrix:
    result = list(c)
    for i in range(4):
        for j in range(4):
            for k in range(4):
                result[4 * i + j] = F32.add(result[4 * i + j], F32.mul(a[4 * i + k], b[4 * k + j]))
    return result


def rows(matrix: Matrix, *numbers: int) -> Matrix:
    return [element for i in numbers for element in matrix[4 * i : 4 * i + 4]]


def fragment_case(
    name: str, what: str, text: str, code: str, result: Callable[[int, Matrix, Matrix], Matrix],
    threads: int = 2, draw: Callable[[Dice], int] = lambda dice: F32.nearest(dice.below(15) - 7),
) -> Case:  # fmt: skip
    dice, before, after = Dice(name + what), [], []
    for t in range(threads):
        a, b = ([draw(dice) for _ in range(16)] for _ in "ab")
        before += a + b + [unset()] * 16
        after += a + b + result(t, a, b)
    memory = Buffer("memory", before, after, "f32")
    return memory_case(
        INSTRUCTIONS[name], what, "4.9", text, f"{PLACES} | {code}", memory, threads=threads
    )


def plain(_: int, a: Matrix, b: Matrix) -> Matrix:
    return product(a, b)


def cases() -> Iterator[Case]:
    name = "mma_compute"
    yield fragment_case(name, "own", "each thread has its own fragments", ALL_STEPS, plain, 5)
    text = "products and sums are each rounded, in order of k"
    yield fragment_case(name, "rounding", text, ALL_STEPS, plain, draw=Dice.real)
    edges = float_edges(F32)[:3] * 4 + float_edges(F32)[3:11]
    text = "zeros, subnormals, infinities and NaNs"
    yield fragment_case(name, "edges", text, ALL_STEPS, plain, 3, lambda dice: dice.pick(edges))
    yield fragment_case(
        name,
        "accumulates",
        "a second product is added to the first",
        f"{LOAD_A} | {LOAD_B} | {COMPUTE} | mma_load_a r1, %pb, =16 | {COMPUTE} | {STORE}",
        lambda t, a, b: product(b, b, product(a, b)),
        draw=Dice.real,
    )
    yield fragment_case(
        name,
        "one-number",
        "A, B and C fragments of one number, and that register, are four things",
        """mma_load_a %pc, %pa, =16 | mma_load_b %pc, %pb, =16 | mma_compute %pc, %pc, %pc
        mma_store_c %pc, =16, %pc""",
        plain,
    )
    yield fragment_case(
        name,
        "many-numbers",
        "fragments are told apart by number, beyond the register count too",
        """mma_load_a r255, %pb, =16 | mma_load_a r127, %pa, =16 | mma_load_b r0, %pa, =16
        mma_load_b r128, %pb, =16 | mma_compute r255, r0, r200 | mma_compute r127, r128, r72
        mma_store_c %pc, =16, r200""",
        lambda t, a, b: product(b, a),
    )
    yield fragment_case("mma_store_c", "starts-zero", "C is zero at first", STORE, lambda *_: ZERO)
    ones = " | ".join(f"local_store_u32 ={4 * n}, =1.0" for n in range(4))
    yield case(
        "mma_compute/fresh-in-each-workgroup",
        "4.9 9.14",
        "no workgroup inherits a fragment",
        f"""{ones} | mma_store_c =16, =16, r3 | local_load_u32 %x, =16
        device_store_u32 out[%g], %x | mma_load_a r1, =0, =0 | mma_load_b r2, =0, =0 | {COMPUTE}
        mma_store_c =16, =16, r3 | local_load_u32 %x, =16 | device_store_u32 out[%g + 3], %x""",
        output([0] * 3 + [F32.nearest(4)] * 3, "f32"),
        threads=1,
        grid=3,
    )
    for stride, picked in ((0, (0, 0, 0, 0)), (-16, (3, 2, 1, 0))):
        for name, source in (("mma_load_a", "%pa"), ("mma_load_b", "%pb")):
            yield fragment_case(
                name,
                "stride-minus-16" if stride else "stride-0",
                "rows lie a stride apart",
                f"iadd %from, {source}, ={16 * picked[0]} | "
                + ALL_STEPS.replace(f"{source}, =16", f"%from, ={stride}"),
                lambda t, a, b, picked=picked, name=name: (
                    product(rows(a, *picked), b)
                    if name == "mma_load_a"
                    else product(a, rows(b, *picked))
                ),
            )
    yield fragment_case(
        "mma_load_a",
        "stride-by-lane",
        "each lane has its own stride, which need only be whole words",
        "imad %stride, %t, =8, =20 | " + ALL_STEPS.replace("%pa, =16", "%pa, %stride"),
        lambda t, a, b: product(
            [(a + b)[i * (5 + 2 * t) + j] for i in range(4) for j in range(4)], b
        ),
        3,
    )
    yield fragment_case(
        "mma_store_c",
        "stride-minus-16",
        "rows are stored a stride apart",
        "iadd %to, %pc, =48 | " + ALL_STEPS.replace("%pc, =16", "%to, =-16"),
        lambda t, a, b: rows(product(a, b), 3, 2, 1, 0),
    )
    for name, step in STEPS.items():
        skipped = [unset()] * 16 if name == "mma_store_c" else ZERO
        for what, way in (
            ("guarded", f"@!p1 {step}"),
            ("divergent", f"if p1 | else | {step} | endif"),
        ):
            yield fragment_case(
                name,
                what,
                "a lane that sits out changes no fragment and no memory",
                "icmp_eq p1, %t, =1 | " + ALL_STEPS.replace(step, way),
                lambda t, a, b, skipped=skipped: skipped if t == 1 else product(a, b),
                3,
            )
