"""Barriers, fences, message passing, and waves that wait on each other."""

from collections.abc import Callable, Iterator

from .case import Buffer, Case, case, output, unset
from .kernel import repeat

# Each thread takes the value of the thread at the other end, which is in another wave.
MIRROR = """local_store_u32 [%t], %x | barrier | isub %n, %size, %t | isub %n, %n, =1
    local_load_u32 %x, [%n]"""
PROGRESS = {"capabilities": ["CAP_WAVE_PROGRESS"], "max_instructions": 2_000_000}


def barriers() -> Iterator[Case]:
    def make(name: str, text: str, code: str, expect: list[int], grid: int = 1) -> Case:
        kernel = f".local_memory 4096 | mov %x, %i | {code}"
        kernel = kernel.replace("SAVE", "device_store_u16 out[%i], %x")
        launch = {"threads": len(expect) // grid, "grid": grid}
        return case(
            f"barrier/{name}", "3.7 2.6 9.13", text, kernel, output(expect, "u16"), **launch
        )

    for n in (1, 65, 256, 257, 1024):
        text = f"orders local memory among {n} threads"
        yield make(f"mirror-{n}", text, f"{MIRROR} | SAVE", list(reversed(range(n))))
    step = f"{MIRROR} | barrier | imad %x, %x, =3, %t"

    def after_steps(count: int, threads: int = 70) -> list[int]:
        x = list(range(threads))
        for _ in range(count):
            x = [3 * value + t for t, value in enumerate(reversed(x))]
        return x

    for n in (70, 300, 1024):
        code = repeat("%k", "=3", step) + " | SAVE"
        yield make(f"in-loop-{n}", "two barriers in each of three trips", code, after_steps(3, n))
    settings = {
        "in-nested-loops": (repeat("%j", "=2", repeat("%k", "=3", step)) + " | SAVE", 6),
        "in-calls": (
            f"call f | call g | SAVE | halt | g: | call f | return | f: | {step} | return",
            2,
        ),
        "in-call-in-loop": (
            repeat("%k", "=4", "call f") + f"| SAVE | halt | f: | {step} | return",
            4,
        ),
        "in-uniform-if": (
            f"icmp_eq p1, %g, =0 | if p1 | {step} | else | barrier | endif | SAVE",
            1,
        ),
        "skipped-by-all": ("icmp_lt p1, %t, =0 | @p1 barrier | if p1 | barrier | endif | SAVE", 0),
        "guarded-in-all": (
            f"icmp_ge p1, %t, =0 | {step.replace('barrier', '@p1 barrier')} | SAVE",
            1,
        ),
        "continued-past": (
            repeat("%k", "=5", f"iadd %k, %k, =1 | icmp_eq p1, %k, =3 | continue p1 | {step}")
            + "| SAVE",
            2,
        ),
        "after-uneven-loop": (repeat("%k", "%t", "nop") + f"| {step} | SAVE", 1),
        "after-uneven-loop-in-loop": (
            repeat("%j", "=2", repeat("%k", "%t", "") + "|" + step) + "| SAVE",
            2,
        ),
        "after-divergent-call": (
            f"icmp_lt p1, %t, =9 | @p1 call f | {step} | SAVE | f: | return",
            1,
        ),
        "at-depth-32": (
            f"icmp_ge p1, %t, =0 | {'if p1 | ' * 32} {step} | {'endif | ' * 32} SAVE",
            1,
        ),
    }
    for name, (code, count) in settings.items():
        yield make(name, "every thread reaches the same barriers", code, after_steps(count))
    for name, threads, low, high in (
        ("last-lanes", 70, 0, 67),
        ("first-waves", 140, 130, 140),
        ("most-of-1024", 1024, 500, 530),
    ):
        code = f"""isub %n, %t, ={low} | ucmp_le p1, ={high - low}, %n | if p1 | halt | endif
            local_store_u32 [%t], %x | barrier | isub %n, ={low + high - 1}, %t
            local_load_u32 %x, [%n] | SAVE"""
        expect = [low + high - 1 - t if low <= t < high else unset(16) for t in range(threads)]
        yield make(f"after-{name}-halt", "halted threads are excused", code, expect)
    code = repeat(
        "%k",
        "=9",
        """imul %n, %k, =10 | iadd %n, %n, %t | icmp_ge p1, %n, =70 | @p1 halt
        local_store_u32 [%t], %k | barrier | local_load_u32 %x, [=0] | barrier | SAVE""",
    )
    expect = [(69 - t) // 10 for t in range(70)]
    yield make("halts-in-loop", "ten more threads halt before each trip's barrier", code, expect)
    code = "iadd %trips, %g, =1 | " + repeat("%k", "%trips", f"{MIRROR} | barrier") + " | SAVE"
    expect = [20 * g + (t if g % 2 else 19 - t) for g in range(3) for t in range(20)]
    yield make("trips-by-workgroup", "workgroups need not agree on barriers", code, expect, grid=3)
    yield case(
        "barrier/orders-device-memory",
        "2.6 3.7",
        "within each workgroup",
        """device_store_u16 between[%i], %i | barrier | xor %n, %i, =127
        device_load_u16 %x, between[%n] | device_store_u16 out[%i], %x""",
        output(range(256), "u16", "between"),
        output([i ^ 127 for i in range(256)], "u16"),
        threads=128,
        grid=2,
    )
    yield case(
        "barrier/orders-atomics",
        "2.6 3.7",
        "a load after the barrier sees every atomic before it",
        "atomic_add sums[%g], %t | barrier | device_load_u32 %x, sums[%g] | device_store_u32 out[%i], %x",
        Buffer("sums", [1] * 3, [1 + sum(range(300))] * 3),
        output([1 + sum(range(300))] * 900),
        threads=300,
        grid=3,
    )


def place(space: str, index: str) -> str:
    return f"shared[{index}]" if space == "device" else f"[{index}]"


def fences() -> Iterator[Case]:
    for space in ("local", "device"):
        for scope in ("wave", "workgroup", "device", "system"):
            yield case(
                f"fence/{space}-within-wave-{scope}",
                "2.5 2.6 9.13",
                "a fence that lanes execute together orders their accesses",
                f"""imad %x, %t, =3, =1 | {space}_store_u32 {place(space, "%t")}, %x
                fence_acq_rel .{scope} | xor %n, %t, =3 | {space}_load_u32 %x, {place(space, "%n")}
                device_store_u32 out[%t], %x""",
                Buffer("shared", [0] * 40, scratch=True),
                output([3 * (t ^ 3) + 1 for t in range(40)]),
                threads=40,
            )
    for kind in ("acquire", "release", "acq_rel"):
        yield case(
            f"fence/{kind}-divergent",
            "2.6 9.13",
            "a fence is no barrier: any lanes may execute it",
            f"""mov %x, %t | icmp_lt p1, %t, =5 | @!p1 fence_{kind} .workgroup
            if p1 | fence_{kind} .wave | iadd %x, %x, =16 | endif | device_store_u32 out[%t], %x""",
            output([t + 16 * (t < 5) for t in range(12)]),
            threads=12,
        )
    for name, release, acquire, scope in (
        ("release-acquire", "release", "acquire", "device"),
        ("acq-rel", "acq_rel", "acq_rel", "device"),
        ("system", "release", "acquire", "system"),
    ):
        gather = repeat("%k", "=24", "device_load_u32 %x, parts[%k] | iadd %sum, %sum, %x")
        yield case(
            f"fence/last-workgroup-{name}",
            "2.5 2.6",
            "whichever workgroup finishes last sees what all the others stored",
            f"""imad %x, %g, %g, =1 | device_store_u32 parts[%g], %x | fence_{release} .{scope}
            atomic_add %old, %done, =1, .{scope} | icmp_ne p1, %old, =23 | @p1 halt
            fence_{acquire} .{scope} | {gather} | device_store_u32 %out, %sum""",
            output([g * g + 1 for g in range(24)], name="parts"),
            Buffer("done", [0], [24]),
            output([sum(g * g + 1 for g in range(24))]),
            threads=1,
            grid=24,
        )


def waiting(space: str, threads: int) -> Iterator[Case]:
    """Word 0 of the shared memory is the flag, and word 1 the data."""
    atomic = "atomic" if space == "device" else "local_atomic"
    flag, data = place(space, "=0"), place(space, "=1")
    load, store = f"{space}_load_u32 %x, {data}", f"{space}_store_u32 {data}, %x"

    def wait_for(value: str) -> str:
        return f"""loop | {atomic}_or %seen, {flag}, =0 | icmp_eq p1, %seen, {value} | break p1
            endloop | fence_acquire .workgroup"""

    def signal(value: str) -> str:
        return f"fence_release .workgroup | {atomic}_exchange %seen, {flag}, {value}"

    def make(name: str, text: str, code: str, expect: Callable[[int], int]) -> Case:
        kernel = f"""{space}_store_u64 {flag}, %zero/2 | barrier
            isub %last, %waves, =1 | icmp_eq p2, %lane, =0
            if p2 | {code} | endif | barrier | {load} | device_store_u32 out[%t], %x"""
        if "call poll" in code:
            kernel += f"| halt | poll: | {atomic}_or %seen, {flag}, =0 | return"
        return case(
            f"progress/{space}-{name}-{threads}",
            "2.6 2.9",
            text,
            kernel,
            Buffer("shared", [9, 9], scratch=True),
            output(lambda width: [expect(-(-threads // width))] * threads),
            threads=threads,
            **PROGRESS,
        )

    sends = f"mov_imm %x, 41 | {store} | {signal('=1')}"
    adds = f"{load} | iadd %x, %x, =1 | {store}"
    polls = (
        "loop | call poll | icmp_eq p1, %seen, =1 | break p1 | endloop | fence_acquire .workgroup"
    )
    for name, sender, receiver, waits in (
        ("first-waits-for-last", "%last", "=0", wait_for("=1")),
        ("last-waits-for-first", "=0", "%last", wait_for("=1")),
        ("waits-through-call", "%last", "=0", polls),
    ):
        code = f"""icmp_eq p1, %wave, {receiver} | if p1 | {waits} | {adds} | endif
            icmp_eq p1, %wave, {sender} | if p1 | {sends} | endif"""
        yield make(name, "a message passes between two waves", code, lambda waves: 42)

    def relayed(waves: int) -> int:
        return sum(wave * 3**wave for wave in range(waves))

    code = f"""isub %turn, %last, %wave | {wait_for("%turn")} | {load} | imad %x, %x, =3, %wave
        {store} | iadd %turn, %turn, =1 | {signal("%turn")}"""
    yield make("relay", "a token goes from the last wave down to the first", code, relayed)
    rounds = repeat(
        "%k",
        "=3",
        f"""imad %turn, %k, %waves, %wave | {wait_for("%turn")} | {adds}
        iadd %turn, %turn, =1 | {signal("%turn")}""",
    )
    yield make("round-robin", "waves take three turns each", rounds, lambda waves: 3 * waves)
    code = f"""loop | {atomic}_cas %seen, {flag}, =0, =1 | icmp_eq p1, %seen, =0 | break p1 | endloop
        fence_acquire .workgroup | {repeat("%k", "=2", adds)} | {signal("=0")}"""
    yield make("lock", "a spin lock guards a plain counter", code, lambda waves: 2 * waves)


def cases() -> Iterator[Case]:
    yield from barriers()
    yield from fences()
    for space, threads in (("local", 130), ("device", 130), ("local", 520)):
        yield from waiting(space, threads)
