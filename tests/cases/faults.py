"""What must be reported: faults, the instruction limit, and launches that are refused."""

from collections.abc import Iterator

from .case import Buffer, Case, case, output
from .kernel import repeat
from .memory import wide_address
from .table import INSTRUCTIONS, Instruction

SIZE = 256
FLAT = [Buffer("flat", [0] * (SIZE // 4)).as_json()]


def fault(
    name: str, sections: str, text: str, kernel: str, threads: int = 9, **fields: object
) -> Case:
    return case(
        f"fault/{name}", f"1.6 {sections}", text, kernel, threads=threads, ending="fault", **fields
    )


def touch(row: Instruction) -> str:
    """The instruction at %address, with a result that nothing reads."""
    operands = {"LOAD": "%x/4, %address", "STORE": "%address, %x/4", "CAS": "%address, %x, %x"}
    if row.form.startswith("FRAGMENT"):
        operands = {"LOAD": "r1, %address, =16", "STORE": "%address, =16, r1"}
    return f"{row.name} {operands.get(row.form.split('_')[1], '%address, %x')}"


def accesses(row: Instruction) -> Iterator[Case]:
    size = int(row.result[1:]) // 8
    on_device = row.form.startswith("DEVICE")
    span = 64 if row.form.startswith("FRAGMENT") else size

    def make(what: str, section: str, text: str, code: str, limit: int = SIZE) -> Case:
        name, kernel = f"{row.name}-{what}", f"{code} | {touch(row)}"
        if on_device:
            flat = [Buffer("flat", [0] * limit, kind="u8").as_json()]
            return fault(name, section or "2.1", text, kernel, memory=flat)
        return fault(name, section or "2.2", text, f".local_memory {limit} | {kernel}")

    def one_lane(address: int) -> str:
        return f"imul %address, %t, ={size} | icmp_eq p1, %t, =5 | @p1 mov_imm %address, {address}"

    yield make("past-the-end", "", "one lane is just outside", one_lane(SIZE - span + size))
    if size > 1:
        yield make("misaligned", "2.3", "one lane is off by half the size", one_lane(size // 2))
    if row.section == "9.10" and not row.name.endswith("_add"):
        return
    yield make("wraps", "", "the access would end at 2^32", one_lane(-size))
    yield make(
        "uniform-past-the-end", "", "all lanes are just outside", f"mov_imm %address, {SIZE}"
    )
    run = f"imad %address, %t, ={size}, ={SIZE - span - 7 * size}"
    yield make("run-past-the-end", "", "only the last of neighbouring lanes is outside", run)
    if size > 1:
        yield make(
            "run-misaligned",
            "2.3",
            "neighbours are all off by 1",
            f"imad %address, %t, ={size}, =1",
        )
        yield make("uniform-misaligned", "2.3", "all lanes are off by 1", "mov_imm %address, 1")
        yield make(
            "last-byte-outside", "", "only one byte is outside", one_lane(SIZE - span), SIZE - 1
        )
    if size == 4:
        yield make(
            "run-before-the-start", "", "only lane 0 is outside", "imad %address, %t, =4, =-4"
        )
        yield make(
            "stride-misaligned",
            "2.3",
            "the first and last lanes are aligned",
            "imul %address, %t, =6",
        )


def ranges() -> Iterator[Case]:
    yield fault(
        "local-default-size",
        "2.2",
        "undeclared local memory ends at 16384",
        "local_store_u8 =16384, %x",
    )
    for name, who, launch in (
        ("last-workgroup", "icmp_eq p1, %g, =499", {"grid": 500}),
        ("last-thread", "icmp_eq p1, %t, =1023", {"threads": 1024}),
    ):
        kernel = f"{who} | @p1 device_store_u32 ={SIZE}, %x"
        yield fault(name, "2.1", "nothing else goes wrong", kernel, memory=FLAT, **launch)
    kernel = repeat("%k", "=65", "device_load_u32 %x, [%k]")
    yield fault("last-trip", "2.1", "a loop goes one element too far", kernel, memory=FLAT)
    for operation in ("device_load_u32 %x, AT", "device_store_u32 AT, %x", "atomic_add AT, %x"):
        for what, text, code in (
            ("past-the-end", "just outside the only buffer", wide_address("%data", "=16")),
            (
                "high-word",
                "only the high word is wrong",
                "mov %wide, %data | xor %wide+1, %data+1, =256",
            ),
            ("misaligned", "off by 2", wide_address("%data", "=2")),
        ):
            yield case(
                f"fault/64-bit-{operation.split()[0]}-{what}",
                "1.6 2.1",
                text,
                f"{code} | {operation.replace('AT', '%wide:%wide+1')}",
                Buffer("data", [0] * 4),
                threads=1,
                address_bits=64,
                ending="fault",
            )
    yield case(
        "fault/64-bit-high-word-of-one-lane",
        "1.6 2.1",
        "the other lanes' addresses are good",
        "icmp_eq p1, %t, =3 | @p1 iadd %data+1, %data+1, =0x10000000 | device_load_u32 %x, %data:%data+1",
        Buffer("data", [1]),
        threads=8,
        address_bits=64,
        ending="fault",
    )


BARRIERS = {
    "in-if": "if p1 | barrier | endif",
    "in-else": "if p1 | else | barrier | endif",
    "guarded": "@p1 barrier",
    "one-a-side": "if p1 | barrier | else | barrier | endif",
    "two-calls": "if p1 | call f | else | call f | endif | halt | f: | barrier | return",
    "after-return": "call f | halt | f: | @p1 return | barrier | return",
    "halt-comes-later": "if p1 | barrier | else | halt | endif",
    "after-break": repeat("%k", "=2", "barrier | break p1"),
    "other-iteration": "select %turn, p1, =0, =1 | "
    + repeat("%k", "=2", "icmp_eq p2, %k, %turn | @p2 barrier"),
    "other-outer-iteration": "select %turn, p1, =0, =1 | "
    + repeat("%j", "=2", "icmp_eq p2, %j, %turn | " + repeat("%k", "=1", "@p2 barrier")),
    "halt-in-later-iteration": repeat(
        "%k", "=2", "icmp_eq p2, %k, =1 | if p2 | @p1 halt | else | @!p1 barrier | endif"
    ),
}


def barriers() -> Iterator[Case]:
    for name, code in BARRIERS.items():
        for who, first, threads in (("lanes", 3, 4), ("waves", 64, 128), ("far-waves", 256, 512)):
            text = f"the first {first} of {threads} threads go another way"
            yield fault(
                f"barrier-{name}-{who}", "3.7", text, f"icmp_lt p1, %t, ={first} | {code}", threads
            )


def limits() -> Iterator[Case]:
    for name, kernel in (
        ("empty-loop", "loop | endloop"),
        ("one-lane-stays", "icmp_ne p1, %t, =40 | loop | break p1 | endloop"),
        ("continues", "icmp_ge p1, %t, =0 | loop | continue p1 | break p1 | endloop"),
        ("barrier-loop", "loop | barrier | endloop"),
        (
            "flag-never-set",
            "loop | local_atomic_exchange %x, =0, =1 | icmp_eq p1, %x, =2 | break p1 | endloop",
        ),
    ):
        text = "a loop repeats for as long as any lane remains"
        yield case(
            f"limit/{name}", "3.3", text, kernel, threads=70, max_instructions=5000, ending="limit"
        )
    kernel, text = (
        "mov_imm %x, 7 | device_store_u32 %out, %x | halt",
        "three instructions in one wave",
    )
    for name, out, fields in (
        ("met", output([7]), {"max_instructions": 3}),
        ("passed", Buffer("out", [0]), {"max_instructions": 2, "ending": "limit"}),
    ):
        yield case(
            f"limit/just-{name}",
            "3.5",
            text,
            kernel,
            out,
            threads=4,
            grid=2,
            emulator_schedule=True,
            **fields,
        )


def launches() -> Iterator[Case]:
    refused: dict[str, tuple[str, dict[str, object]]] = {
        "1025-threads": ("halt", {"threads": 1025}),
        "1025-threads-in-3-d": ("halt", {"threads": (5, 5, 41)}),
        "threads-that-wrap": ("halt", {"threads": (65536, 65536, 1)}),
        "another-size": (".workgroup_size 8 | halt", {"threads": 16}),
        "another-shape": (".workgroup_size 8, 2 | halt", {"threads": (2, 8, 1)}),
        "too-much-local-memory": ("local_store_u8 r0, r0", {"local_memory": 262145}),
    }
    for n, axis in enumerate("xyz"):
        size = [0 if m == n else 2 for m in range(3)]
        refused[f"no-threads-in-{axis}"] = "halt", {"threads": size}
        refused[f"no-workgroups-in-{axis}"] = "halt", {"grid": size}
    for name, (kernel, launch) in refused.items():
        text = "a launch beyond a limit, or against the kernel"
        yield case(
            f"refused-launch/{name}", "1.1 5.1", text, kernel, ending="launch-refused", **launch
        )


def cases() -> Iterator[Case]:
    for row in INSTRUCTIONS.values():
        if row.section in ("9.9", "9.10", "9.14") and row.name != "mma_compute":
            yield from accesses(row)
    for group in (ranges, barriers, limits, launches):
        yield from group()
