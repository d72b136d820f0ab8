"""Whole programs, against the plain answer to the same problem."""

from collections.abc import Iterator
from itertools import accumulate

from .case import Buffer, Case, Scalar, case, output
from .floats import F32
from .kernel import repeat
from .operands import Dice


def gemm() -> Iterator[Case]:
    dice, m, n, depth = Dice("gemm"), 6, 7, 9
    a, b = dice.reals(m * depth), dice.reals(depth * n)
    c = [0] * (m * n)
    for at in range(m * n):
        for k in range(depth):
            c[at] = F32.fma(a[at // n * depth + k], b[k * n + at % n], c[at])
    place = f"""mov_sr %ty, sr_thread_id_y | mov_sr %row, sr_workgroup_id_y
        imad %row, %row, =4, %ty | icmp_lt p1, %row, ={m} | icmp_lt p2, %i, ={n}"""
    store = f"imad %e, %row, ={n}, %i | if p1 | @p2 device_store_u32 out[%e], %sum | endif"
    plain = f"""imad %e, %row, ={depth}, %k | @p1 device_load_u32 %x, a[%e]
        imad %e, %k, ={n}, %i | @p2 device_load_u32 %y, b[%e] | fma %sum, %x, %y, %sum"""
    from_tiles = """imad %e, %ty, =4, %k | local_load_u32 %x, [%e]
        imad %e, %k, =4, %t | local_load_u32 %y, [%e + 16] | fma %sum, %x, %y, %sum"""
    tiled = f"""mov_imm %x, 0 | imad %k, %tile, =4, %t | imad %e, %row, ={depth}, %k
        icmp_lt p3, %k, ={depth} | if p3 | @p1 device_load_u32 %x, a[%e] | endif
        mov_imm %y, 0 | imad %k, %tile, =4, %ty | imad %e, %k, ={n}, %i
        icmp_lt p3, %k, ={depth} | if p3 | @p2 device_load_u32 %y, b[%e] | endif
        imad %e, %ty, =4, %t | local_store_u32 [%e], %x | local_store_u32 [%e + 16], %y
        barrier | {repeat("%k", "=4", from_tiles)} | barrier"""
    for name, loop in (
        ("gemm", repeat("%k", f"={depth}", plain)),
        ("gemm-tiled", repeat("%tile", "=3", tiled)),
    ):
        yield case(
            f"program/{name}",
            "4.3 1.1",
            "a 6 x 9 by 9 x 7 product, with fma in order of k",
            f"{place} | {loop} | {store}",
            Buffer("a", a, kind="f32"),
            Buffer("b", b, kind="f32"),
            output(c, "f32"),
            threads=(4, 4, 1),
            grid=(2, 2, 1),
        )


def over_values() -> Iterator[Case]:
    values = Dice("values").words(128, 12)
    halves = values[:64], values[64:]

    def make(name: str, sections: str, text: str, code: str, out: Buffer) -> Case:
        kernel = f".local_memory 256 | device_load_u16 %x, in[%i] | {code}"
        inputs = Buffer("in", values, kind="u16"), out, Scalar("count", 117)
        return case(f"program/{name}", sections, text, kernel, *inputs, threads=64, grid=2)

    tree = """shr %s, =32, %k | icmp_lt p1, %t, %s | if p1 | iadd %e, %t, %s
        local_load_u32 %y, [%e] | iadd %x, %x, %y | local_store_u32 [%t], %x | endif | barrier"""
    yield make(
        "reduction-tree",
        "3.7",
        "a sum for each workgroup, through local memory",
        f"""local_store_u32 [%t], %x | barrier | {repeat("%k", "=6", tree)}
        icmp_eq p1, %t, =0 | @p1 device_store_u32 out[%g], %x""",
        output([sum(half) for half in halves]),
    )
    yield make(
        "reduction-waves",
        "4.8 2.4",
        "one sum, from a collective and an atomic for each wave",
        """icmp_ge p1, %i, %count | @p1 halt | wave_reduce_add %x, %x
        icmp_eq p1, %lane, =0 | @p1 atomic_add %out, %x""",
        Buffer("out", [0], [sum(values[:117])]),
    )
    sums = output([total for half in halves for total in accumulate(half)])
    doubling = """local_store_u32 [%t], %x | barrier | shl %s, =1, %k | isub %e, %t, %s
        icmp_ge p1, %e, =0 | @p1 local_load_u32 %y, [%e] | @p1 iadd %x, %x, %y | barrier"""
    store = "device_store_u32 out[%i], %x"
    code = f"{repeat('%k', '=6', doubling)} | {store}"
    yield make("scan-doubling", "3.7", "inclusive sums by doubling strides", code, sums)
    earlier = repeat("%k", "%wave", "local_load_u32 %y, [%k] | iadd %x, %x, %y")
    yield make(
        "scan-waves",
        "4.8 3.7",
        "inclusive sums within waves, and then across them",
        f"""wave_reduce_add %y, %x | local_store_u32 [%wave], %y | wave_prefix_sum %y, %x
        iadd %x, %x, %y | barrier | {earlier} | {store}""",
        sums,
    )
    yield make(
        "histogram",
        "2.4 3.7",
        "counted in local memory, and merged with device atomics",
        """local_store_u32 [%t], =0 | barrier | shr %x, %x, =8 | icmp_lt p1, %i, %count
        @p1 local_atomic_add [%x], =1 | barrier | icmp_lt p1, %t, =16
        if p1 | local_load_u32 %y, [%t] | atomic_add out[%t], %y | endif""",
        Buffer("out", [0] * 16, [sum(x >> 8 == n for x in values[:117]) for n in range(16)]),
    )
    exchange = """local_store_u32 [%t], %x | barrier | isub %s, %j, %k | isub %s, %s, =1
        shl %s, =1, %s | xor %e, %t, %s | local_load_u32 %y, [%e] | barrier
        shr %s, %t, %j | and %s, %s, =1 | icmp_lt p1, %t, %e | select %e, p1, =0, =1
        icmp_eq p1, %s, %e | if p1 | imin %x, %x, %y | else | imax %x, %x, %y | endif"""
    yield make(
        "bitonic-sort",
        "3.7 3.3",
        "each workgroup sorts its values",
        f"{repeat('%j', '=7', repeat('%k', '%j', exchange))} | {store}",
        output([x for half in halves for x in sorted(half)]),
    )


def cases() -> Iterator[Case]:
    yield from gemm()
    yield from over_values()
