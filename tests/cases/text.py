"""The rules of assembly text."""

from collections.abc import Iterator

from .case import Case, case, output

NUMBERS = {
    "42": 42,
    "-1": 0xFFFFFFFF,
    "0xFF": 255,
    "0XaB": 0xAB,
    "0b101": 5,
    "1_000": 1000,
    "010": 10,
    "4294967295": 0xFFFFFFFF,
    "-2147483648": 0x80000000,
    "-0x10": 0xFFFFFFF0,
    "1.5": 0x3FC00000,
    "2.": 0x40000000,
    "-0.0": 0x80000000,
    "1e-3": 0x3A83126F,
    "0x1.8p1": 0x40400000,
    "-inf": 0xFF800000,
    "nan": 0x7FC00000,
    "1e-45": 1,
    "3.4028235e38": 0x7F7FFFFF,
    # Just above a tie of f32, which rounding to f64 first would land on.
    "1.00000005960464477539062500001": 0x3F800001,
}

# Each leaves 42 in r1, in one thread, where r0 is the address of a word.
SPELLINGS = {
    "letter-case": ("8.1", "MOV_IMM R1, 40|Mov_Imm r2, 2|ICMP_EQ P1, R1, r1|@P1 IADD R1, r1, R2"),
    "comments": ("8.1", "mov_imm r1, 42 ; halt|# mov_imm r1, 1|; \u6ce2 .end|nop# halt"),
    "spacing": ("8.1", "\tmov_imm\tr1,40||   mov_imm\u00a0r2 , 2 |iadd r1,r1,r2\t"),
    "labels-on-one-line": ("8.1 8.6", "call b|halt|a: b: mov_imm r1, 42"),
    "label-case-matters": ("8.1 8.6", "call f|halt|F:|halt|f:|mov_imm r1, 42"),
    "label-characters": ("8.1 8.6", "call a.b$\u00e9_1|halt|a.b$\u00e9_1:|mov_imm r1, 42"),
    "directive-after-code": ("8.3", "mov_imm r1, 42|.registers 2"),
    "mov-of-special": ("8.5", "mov r1, sr_grid_size_x|mov_imm r2, 41|iadd r1, r1, r2"),
    "shuffle-idx": ("8.5", "mov_imm r2, 42|wave_shuffle_idx r1, r2, r3"),
    "cache-hints": (
        "8.5 2.3",
        (
            "mov_imm r2, 42|local_store_u32.cached r3, r2|local_load_u32.uncached r4, r3"
            "|device_store_u32.streaming r0, r4|device_load_u32.cached r1, r0"
        ),
    ),
    "low-half": ("8.5", "mov_imm r2, 42|mov r1.lo, r2.lo"),
    "register-runs": (
        "8.5",
        "mov_imm r7, 42|local_store_u64 r2, r6:r7|local_load_u64 r9:r10, r2|mov r1, r10",
    ),
    "scope-spellings": (
        "8.5",
        (
            "mov_imm r2, 21|device_store_u32 r0, r2|fence_acq_rel workgroup"
            "|atomic_add r0, r2, device|atomic_or r1, r0, r3"
        ),
    ),
    "negated-select": ("8.5", "mov_imm r2, 42|select r1, !p1, r2, r3"),
}

REFUSED = {
    "unknown-mnemonic": ("8.5", "iaddd r1, r2, r3"),
    "too-few-operands": ("8.5", "iadd r1, r2"),
    "too-many-operands": ("8.5", "ineg r1, r2, r3"),
    "missing-comma": ("8.1", "iadd r1 r2, r3"),
    "number-as-operand": ("8.2", "iadd r1, r2, 1"),
    "integer-too-large": ("8.2", "mov_imm r1, 4294967296"),
    "integer-too-small": ("8.2", "mov_imm r1, -2147483649"),
    "float-too-large": ("8.2", "mov_imm r1, 1e39"),
    "r256": ("1.3", "mov r256, r0"),
    "p4": ("1.3", "icmp_eq p4, r0, r0"),
    "pair-at-r255": ("1.3", "dadd r255, r0, r0"),
    "pair-not-in-a-row": ("8.5", "device_load_u32 r1, r2:r4"),
    "negated-destination": ("8.5", "icmp_eq !p1, r0, r0"),
    "high-half": ("8.5", "mov r1, r2.hi"),
    "atomic-into-r0": ("2.4 8.5", "atomic_add r0, r1, r2"),
    "local-atomic-into-r0": ("2.4 8.5", "local_atomic_add r0, r1, r2"),
    "unknown-scope": ("2.5", "fence_acquire .cluster"),
    "unknown-special": ("9.15", "mov_sr r1, sr_clock"),
    "hint-on-arithmetic": ("8.5", "iadd.cached r1, r2, r3"),
    "too-few-registers": ("8.3", ".registers 4|mov r4, r0"),
    "directive-repeated": ("8.3", ".registers 4|.registers 4"),
    "unknown-directive": ("8.3", ".shared 4"),
    "1025-threads": ("8.3", ".workgroup_size 1025"),
    "no-threads": ("8.3", ".workgroup_size 4, 0"),
    "too-much-local-memory": ("8.3", ".local_memory 262145"),
    "48-address-bits": ("8.3", ".address_bits 48"),
    "kernel-name-repeated": ("8.3", ".end|.kernel k"),
    "parameter-repeated": ("8.4", ".param a: u32|.param a: f32"),
    "unknown-parameter-type": ("8.4", ".param a: u64"),
    "unknown-label": ("8.6", "call f"),
    "label-repeated": ("8.6", "f:|nop|f:"),
    "label-of-other-kernel": ("8.6", "f:|return|.end|.kernel l|call f"),
    "line-without-source": ("8.7", ".line 3|nop"),
    "else-alone": ("3.8", "else"),
    "endif-alone": ("3.8", "endif"),
    "endloop-alone": ("3.8", "endloop"),
    "loop-unclosed": ("3.8", "loop|break p1"),
    "continue-outside-loop": ("3.8", "if p1|continue p1|endif"),
    "break-in-called-code": ("3.8", "loop|call f|endloop|halt|f:|break p1|return"),
    "depth-257": ("3.8", "if p1|" * 257 + "endif|" * 257),
    "mutual-recursion": ("3.9", "call f|halt|f:|@p1 call g|return|g:|call f|return"),
    "recursion-by-falling-through": ("3.9", "call f|halt|f:|nop|g:|@p1 call f|return"),
    "calls-65-deep": ("3.9", "".join(f"call f{n}|return|f{n}:|" for n in range(65))),
    "guard-on-else": ("3.1", "if p1|@p1 else|endif"),
    "guard-on-endif": ("3.1", "if p1|@p1 endif"),
    "guard-on-loop": ("3.1", "@p1 loop|break|endloop"),
    "guard-on-endloop": ("3.1", "loop|break|@p1 endloop"),
}


def lines(body: str) -> list[str]:
    return f".kernel k|{body}|.end".split("|")


def gives(name: str, sections: str, assembly: list[str], value: int = 42, **fields: str) -> Case:
    text = f"stores {value:#x}"
    return case(name, sections, text, "", output([value]), threads=1, assembly=assembly, **fields)


def cases() -> Iterator[Case]:
    store = "device_store_u32 r0, r1"
    for number, bits in NUMBERS.items():
        yield gives(f"mov_imm/{number}", "8.2 9.8", lines(f"mov_imm r1, {number}|{store}"), bits)
    for name, (sections, body) in SPELLINGS.items():
        yield gives(f"text/{name}", sections, lines(f"{body}|{store}"))
    plain = lines(f"mov_imm r1, 42|{store}")
    yield gives("text/byte-order-mark", "8.1", ["\ufeff" + plain[0], *plain[1:]])
    yield gives("text/cr-lf", "8.1", [line + "\r" for line in plain])
    yield gives("text/cr", "8.1", ["\r".join(plain)])
    yield gives("text/quoted-name", "8.1", ['.kernel "a \\"\\x42"', *plain[1:]], kernel='a "B')
    yield gives("text/no-symbols", "8.7", [".no_symbols", *plain])
    two = lines(
        f"call f|halt|f:|mov_imm r1, 1|{store}|.end|.kernel K|call f|halt|f:|mov_imm r1, 42|{store}"
    )
    yield gives("text/two-kernels", "8.3 8.6", two, kernel="K")
    refused = {name: (sections, lines(body)) for name, (sections, body) in REFUSED.items()}
    refused["no-end"] = "8.3", plain[:-1]
    refused["outside-a-kernel"] = "8.3", ["nop", *plain]
    for name, (sections, assembly) in refused.items():
        text = "valid but for what the name says"
        yield case(
            f"refused-text/{name}", sections, text, assembly=assembly, ending="module-refused"
        )
