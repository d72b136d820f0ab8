"""Launches, special registers, the first state of a thread, and what a target says of itself."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .case import Case, Scalar, case, output, split

Size = tuple[int, int, int]


@dataclass(frozen=True)
class Position:
    number: int
    group: int
    threads: Size
    grid: Size
    width: int


def coordinates(number: int, size: Size) -> Size:
    return number % size[0], number // size[0] % size[1], number // (size[0] * size[1])


def by_axis(name: str, value: Callable[[Position], Size]) -> dict[str, Callable[[Position], int]]:
    return {f"{name}_{axis}": lambda at, n=n: value(at)[n] for n, axis in enumerate("xyz")}


SPECIALS: dict[str, Callable[[Position], int]] = {
    **by_axis("thread_id", lambda at: coordinates(at.number, at.threads)),
    "wave_id": lambda at: at.number // at.width,
    "lane_id": lambda at: at.number % at.width,
    **by_axis("workgroup_id", lambda at: coordinates(at.group, at.grid)),
    **by_axis("workgroup_size", lambda at: at.threads),
    **by_axis("grid_size", lambda at: at.grid),
    "wave_width": lambda at: at.width,
    "num_waves": lambda at: math.ceil(math.prod(at.threads) / at.width),
    "mma_supported": lambda at: 1,
    **{f"mma_{letter}": lambda at: 4 for letter in "mnk"},
}

# Leaves the thread's number within the whole launch in %number.
NUMBER = "mov_imm %number, 0 | " + " | ".join(
    f"mov_sr %a, sr_{size}_{axis} | mov_sr %b, sr_{place}_{axis} | imad %number, %number, %a, %b"
    for size, place in (("grid_size", "workgroup_id"), ("workgroup_size", "thread_id"))
    for axis in "zyx"
)


def special_case(name: str, special: str, threads: Size, grid: Size) -> Case:
    def expect(width: int) -> list[int]:
        return [
            SPECIALS[special](Position(number, group, threads, grid, width))
            for group in range(math.prod(grid))
            for number in range(math.prod(threads))
        ]

    return case(
        name,
        "1.1 1.2 1.5 9.8 9.15",
        f"sr_{special} in every thread",
        f"{NUMBER} | mov_sr %x, sr_{special} | device_store_u32 out[%number], %x",
        output(expect),
        threads=threads,
        grid=grid,
        **({"capabilities": ["CAP_MMA"]} if "mma" in special else {}),
    )


def positions() -> Iterator[Case]:
    for special in SPECIALS:
        of_grid = special.startswith(("workgroup_id", "grid"))
        threads, grid = ((1, 2, 1), (4, 3, 5)) if of_grid else ((5, 7, 2), (1, 2, 1))
        yield special_case(f"special/{special}", special, threads, grid)
    shapes: list[Size] = [(1, 1, 1), (1, 9, 1), (1, 1, 9), (3, 3, 3), (8, 4, 2), (33, 1, 1)]
    shapes += [(16, 16, 1), (257, 1, 1), (1023, 1, 1), (1024, 1, 1), (32, 32, 1), (7, 11, 13)]
    for threads in shapes:
        for special in ("wave_id", "num_waves"):
            name = f"launch/{'x'.join(map(str, threads))}-{special}"
            yield special_case(name, special, threads, (1, 1, 1))
    for grid in ((70_000, 1, 1), (1, 300, 1), (1, 1, 300), (7, 11, 13)):
        yield case(
            f"launch/grid-{'x'.join(map(str, grid))}",
            "1.1",
            "each workgroup runs exactly once",
            f"{NUMBER} | device_load_u8 %x, out[%number] | iadd %x, %x, =1 | device_store_u8 out[%number], %x",
            output([0xA6] * math.prod(grid) + [0xA5], "u8"),
            threads=1,
            grid=grid,
        )
    size = "mov_sr %x, sr_workgroup_size_y | imad %x, %size, =256, %x | device_store_u32 %out, %x"
    for name, text, directives, asked, expect in (
        ("declared-size", "the kernel's size is used", "", None, 0x602),
        ("declared-size-repeated", "a launch may repeat it", "", (6, 2, 1), 0x602),
        (
            "resizable",
            "a resizable kernel takes the launch's",
            ".workgroup_resizable",
            (3, 5, 1),
            0x305,
        ),
    ):
        kernel = f".workgroup_size 6, 2 | {directives} | {size}"
        yield case(f"launch/{name}", "1.1 8.3", text, kernel, output([expect]), threads=asked)


def first_state() -> Iterator[Case]:
    for count in (64, 256):
        # Each register is read before it is written, and left dirty for the next workgroup.
        lines = [f"or r1, r1, r{n}" for n in range(2, count)]
        lines += [f"not r{n}, r{n}" for n in range(2, count)]
        lines += [f"iadd r1, r1, r{n}" for n in range(2, count)]
        lines += ["mov_sr r2, sr_workgroup_id_x", "mov_imm r3, 4", "imad r2, r2, r3, r0"]
        yield case(
            f"state/{count}-registers-start-zero",
            "1.3 1.4",
            "in every workgroup",
            "\n".join([f".registers {count}", *lines, "device_store_u32 r2, r1"]),
            output([2 - count] * 3),
            threads=5,
            grid=3,
        )
        lines = [f"iadd r{n}, r{n - 1}, r1" for n in range(3, count)]
        lines += [f"xor r2, r2, r{n}" if n % 2 else f"iadd r2, r2, r{n}" for n in range(3, count)]
        expect = []
        for t in range(9):
            total = 0
            for n in range(3, count):
                total = total ^ (n - 2) * t if n % 2 else total + (n - 2) * t
            expect.append(total)
        lines += ["mov_imm r3, 4", "imad r1, r1, r3, r0", "device_store_u32 r1, r2"]
        yield case(
            f"state/{count}-registers-are-distinct",
            "1.3",
            "all hold a value at once",
            "\n".join(["mov_sr r1, sr_thread_id_x", *lines]),
            output(expect),
            threads=9,
        )
    reads = " | ".join(f"select %y, p{n}, =2, =1 | imad %x, %x, =16, %y" for n in range(4))
    dirty = " | ".join(f"icmp_ge p{n}, %t, =0" for n in range(4))
    yield case(
        "state/predicates-start-false",
        "1.4",
        "in every workgroup",
        f"{reads} | {dirty} | {reads} | device_store_u32 out[%i], %x",
        output([0x11112222] * 15),
        threads=5,
        grid=3,
    )
    yield case(
        "state/arguments-are-fresh",
        "1.4",
        "changing an argument does not reach other workgroups",
        "iadd %a, %a, %t | iadd %a, %a, =1 | device_store_u32 out[%i], %a",
        Scalar("a", 40),
        output([41, 42, 43] * 4),
        threads=3,
        grid=4,
    )
    yield case(
        "state/register-set-once",
        "1.4",
        "a register written in one workgroup only is 0 in others",
        "icmp_eq p1, %g, =1 | if p1 | iadd %x, %t, =7 | endif | device_store_u32 out[%i], %x",
        output([0, 0, 7, 8, 0, 0, 0, 0]),
        threads=2,
        grid=4,
    )
    scalars = {"u8": 0x80, "i8": 0x80, "u16": 0x8000, "i16": 0x8000, "f16": 0xBC00, "bf16": 0xBF80}
    scalars |= {"f64": 0x400921FB54442D18, "f32": 0xBF800000, "i32": 0xFFFFFFFE, "u32": 7}
    arrive = [
        0x80,
        0xFFFFFF80,
        0x8000,
        0xFFFF8000,
        0xBC00,
        0xBF80,
        *split([scalars["f64"]], 64, 32),
    ]
    arrive += [0xBF800000, 0xFFFFFFFE, 7]
    stores = " | ".join(f"device_store_u32 out[={n}], r{n + 1}" for n in range(len(arrive)))
    declared = " | ".join(
        [".param out: u32[]", *(f".param {kind}_value: {kind}" for kind in scalars)]
    )
    for name, sections, directives in (("bare", "1.4", ""), ("declared", "1.4 8.4", declared)):
        yield case(
            f"state/{name}-arguments",
            sections,
            "scalars of every type arrive in order, without gaps",
            f"{directives} | {stores}",
            output(arrive),
            *(Scalar(f"{kind}_value", value, kind) for kind, value in scalars.items()),
            threads=1,
        )
    yield case(
        "state/64-bit-parameters",
        "1.4 8.3 8.4",
        "a 64-bit buffer takes two registers",
        ".address_bits 64 | .param n: u32 | .param out: u32[] | .param m: u32 | isub r4, r0, r3 | device_store_u32 r1:r2, r4",
        Scalar("n", 50),
        output([42]),
        Scalar("m", 8),
        threads=1,
        address_bits=64,
    )
    for special in ("mov_imm %x, 0x80000001", "mov_sr %x, sr_workgroup_size_x"):
        value, name = (0x80000001 if "imm" in special else 6), special.split()[0]
        ways = {"guarded": "@p1 OP", "guarded-p0": "@p0 OP", "divergent": "if p1 | OP | endif"}
        for what, way in ways.items():
            yield case(
                f"{name}/{what}",
                "9.8 1.2",
                "lanes that are left out keep their destination",
                f"icmp_gt p1, %t, =2 | icmp_gt p0, %t, =2 | mov %x, %t | {way.replace('OP', special)} | device_store_u32 out[%t], %x",
                output([0, 1, 2, value, value, value]),
                threads=6,
            )


LEAST = {
    "MAX_REGISTERS": 64,
    "REGISTER_FILE_SIZE": 16384,
    "LOCAL_MEMORY_SIZE": 16384,
    "MAX_WORKGROUP_SIZE": 256,
    "MAX_WORKGROUPS_PER_CORE": 1,
    "MAX_WAVES_PER_CORE": 4,
    "DEVICE_MEMORY_SIZE": 1,
    "CLUSTER_SIZE": 1,
    "MAX_CALL_DEPTH": 8,
    "MIN_DIVERGENCE_DEPTH": 32,
}
OF_EMULATOR = {
    "MAX_REGISTERS": 256,
    "MAX_WORKGROUP_SIZE": 1024,
    "LOCAL_MEMORY_SIZE": 262144,
    "MIN_DIVERGENCE_DEPTH": 256,
    "MAX_CALL_DEPTH": 64,
    **{f"CAP_{name}": 1 for name in ("F64", "ATOMIC_F32", "MMA", "WAVE_PROGRESS", "DEVICE_FENCE")},
}


def queries() -> Iterator[Case]:
    for name, least in LEAST.items():
        yield case(f"query/{name}", "5.1", "the least allowed", queries={name: {"min": least}})
    bounds = {"WAVE_WIDTH": {"min": 4, "max": 64}}
    yield case("query/WAVE_WIDTH", "1.2 5.1", "one of the five widths", queries=bounds)
    text = "recursion is always refused"
    yield case("query/CAP_RECURSION", "5.2", text, queries={"CAP_RECURSION": {"max": 0}})
    # The emulator's own figures are a choice that the specification leaves to each target.
    for name, value in OF_EMULATOR.items():
        yield case(
            f"query/emulator-{name}",
            "5.2" if name.startswith("CAP") else "5.1",
            "the emulator has the whole instruction set",
            queries={name: {"min": value, "max": value}},
            emulator_schedule=True,
        )
    for registers, local in ((8, 256), (64, 16384)):
        yield case(
            f"query/occupancy-{registers}-registers",
            "5.3",
            "what a kernel takes of a core, and so how many waves are resident, changes no result",
            f""".registers {registers} | .local_memory {local} | local_store_u32 [%t], %g | barrier
            local_load_u32 %g, [=4] | device_store_u32 out[%i], %g""",
            output([g for g in range(40) for _ in range(64)]),
            threads=64,
            grid=40,
        )


def cases() -> Iterator[Case]:
    for group in (positions, first_state, queries):
        yield from group()
