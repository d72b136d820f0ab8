"""Wrong results that users have met in the original and in similar tools, with the right ones."""

from collections.abc import Iterator

from .case import Buffer, Case, case, output
from .kernel import repeat

SWAP = repeat("%k", "=3", "mov %z, %x | mov %x, %y | mov %y, %z") + " | imad %x, %x, =16, %y"
FIRST = "icmp_eq p1, %t, =0"

# A section, the values in %x and %y, the code, and each thread's last %x.
REPORTS: dict[str, tuple[str, tuple[int, int], str, list[int]]] = {
    "negated-predicate-ignored": ("9.7", (7, 9), "select %x, !p1, %x, %y", [7]),
    "bf16-taken-for-integers": (
        "4.6",
        (0x40003F80, 0x40804040),
        "bmul2 %x, %x, %y | shr %y, %x, =16 | badd %x, %x, %y",
        [0x4130],
    ),
    "remainder-of-negative": ("4.1", (-7, 3), "imod %x, %x, %y", [-1]),
    "shift-by-32": ("4.2", (5, 32), "shl %x, %x, %y", [5]),
    "quotient-overflows": ("4.1", (1 << 31, -1), "idiv %x, %x, %y", [1 << 31]),
    "nan-to-integer": ("4.7", (0x7FC00000, 0), "cvt_i32_f32 %x, %x", [0]),
    "subnormal-flushed": ("4.3", (0x80800000, 0x3E800000), "fmul %x, %x, %y", [0x80200000]),
    "division-by-zero-loses-sign": ("4.3", (0xBF800000, 0), "fdiv %x, %x, %y", [0xFF800000]),
    "copies-in-sequence": ("3.3 9.8", (1, 2), SWAP, [0x21]),
    "no-rejoining-before-shuffle": (
        "3.2 4.8",
        (1, 77),
        f"{FIRST} | if p1 | mov %x, %y | endif | wave_shuffle %x, %x, =0",
        [77] * 4,
    ),
    "guarded-load-speculated": (
        "3.1 2.7",
        (1, 5),
        f"{FIRST} | @p1 local_store_u32 =0, %y | @p1 local_load_u32 %x, =0",
        [5, 1, 1, 1],
    ),
    "compare-and-swap-adds": (
        "2.4",
        (5, 99),
        "device_store_u32 %out, %x | atomic_cas %x, %out, %x, %y | device_load_u32 %x, %out",
        [99],
    ),
    "p0-guard-dropped": (
        "3.1",
        (1, 2),
        "local_store_u32 =0, %x | @p0 local_store_u32 =0, %y | local_load_u32 %x, =0",
        [1],
    ),
    "break-in-if-comes-back": (
        "3.6",
        (1, 2),
        f"{FIRST} | " + repeat("%k", "=2", "if p1 | break p1 | endif | iadd %x, %x, %y"),
        [1, 5, 5, 5],
    ),
    "halt-in-if-ends-the-wave": (
        "3.5",
        (1, 2),
        f"{FIRST} | device_store_u32 out[%t], %x | if p1 | halt | endif | mov %x, %y",
        [1, 2, 2, 2],
    ),
}


def cases() -> Iterator[Case]:
    text, store = "a mistake that other tools have made", "device_store_u32 out[%t], %x"
    for name, (sections, values, code, expect) in REPORTS.items():
        kernel = f"device_load_u64 %x/2, %in | mov %y, %x+1 | {code} | {store}"
        buffers = Buffer("in", values), output(expect)
        yield case(f"reported/{name}", sections, text, kernel, *buffers, threads=len(expect))
    yield case(
        "reported/halted-lanes-vote",
        "3.5 4.8",
        text,
        f"icmp_ge p1, %t, =16 | icmp_ge p2, %t, =0 | @p1 halt | wave_ballot %x, p2 | {store}",
        output(lambda width: [(1 << min(width, 16)) - 1] * 16),
        threads=32,
    )
    yield case(
        "reported/width-not-pinned",
        "1.2 4.8",
        text,
        f"wave_reduce_add %x, =1 | {store}",
        output(lambda width: [min(width, 32)] * 32),
        threads=32,
    )
    yield case(
        "reported/address-in-either-buffer",
        "2.1",
        "lanes load from different buffers, into a register that held their numbers",
        f"""{FIRST} | select %from, p1, %a, %b | iadd %x, %t, =77 | device_store_u32 %from, %x
        device_store_u32 %from, =3 | device_load_u32 %x, %from | iadd %x, %x, =1
        device_store_u32 %from, %x""",
        Buffer("a", [0], [4]),
        Buffer("b", [0], [4]),
        threads=2,
    )
