"""Encodings and .wbin files, laid out here from chapters 6 and 7 without the assembler."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .case import Case, Scalar, case, elements, output
from .table import read_rows

HALT, RETURN, CALL, NOP = 0x3F000090, 0x3F000080, 0x3F000070, 0x3F0000F0
IF, ELSE, ENDIF = 0x3F000100, 0x3F000010, 0x3F000020
LOOP, BREAK, ENDLOOP = 0x3F000030, 0x3F000140, 0x3F000060
STORE = (0x39000020, 0x01000000)  # device_store_u32 r0, r1


def constant(value: int) -> tuple[int, int]:
    return 0x41010010, value  # mov_imm r1, value


def pack(*words: int) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


@dataclass(frozen=True)
class Kernel:
    code: Sequence[int] = (*constant(42), *STORE)
    name: bytes = b"k"
    registers: int = 32
    local: int = 0
    threads: Sequence[int] = (0, 0, 0)


def record(tag: int, contents: bytes, kernel: int = 0) -> bytes:
    return pack(tag, kernel, len(contents)) + contents


def module(
    *kernels: Kernel, version: int = 1, records: bytes = b"", stripped: bool = False
) -> bytes:
    code_size = 4 * sum(len(kernel.code) for kernel in kernels)
    code, names, table = b"", b"", pack(len(kernels))
    for kernel in kernels:
        name_at = 0 if stripped else 32 + code_size + len(names)
        table += pack(name_at, kernel.registers, kernel.local, *kernel.threads)
        table += pack(len(code), 4 * len(kernel.code))
        code += pack(*kernel.code)
        names += b"" if stripped else kernel.name + b"\0"
    end = 32 + code_size
    places = pack(32, code_size, 0 if stripped else end, len(names))
    places += pack(end + len(names), len(table + records))
    return b"WAVE" + struct.pack("<HH", version, 0) + places + code + names + table + records


# What has to stand before and after an instruction for the kernel to be valid.
SURROUNDINGS = {
    "if": ("", "endif"),
    "else": ("if p1", "endif"),
    "endif": ("if p1|nop", ""),
    "loop": ("", "endloop"),
    "endloop": ("loop|nop", ""),
    "break": ("loop", "endloop"),
    "continue": ("loop", "endloop"),
}
STRUCTURE = {"if p1": IF, "endif": ENDIF, "loop": LOOP, "endloop": ENDLOOP, "nop": NOP}


def encodings() -> Iterator[Case]:
    """Each kernel halts first, so that only its bytes are on trial."""
    for version in (1, 2):
        for text, *words in read_rows(f"decode/encodings_v{version}.tsv"):
            mnemonic = next(word for word in text.split() if word[0] != "@")
            before, after = (
                lines.split("|") if lines else [] for lines in SURROUNDINGS.get(mnemonic, ("", ""))
            )
            code = [HALT, *map(STRUCTURE.get, before), *(int(word, 16) for word in words)]
            code += map(STRUCTURE.get, after)
            sections = "6.1 6.3" + " 6.2" * ("@" in text) + " 6.5" * (":" in text)
            yield case(
                "encoding/" + "-".join(text.replace(",", "").split()),
                sections,
                " ".join(words),
                assembly=[".kernel k", "halt", *before, text, *after, ".end"],
                assembles_to=elements(
                    module(Kernel(code, registers=255 if "r254" in text else 32), version=version)
                ),
            )


def accepted() -> Iterator[Case]:
    def both(
        name: str,
        sections: str,
        text: str,
        source: str,
        wbin: bytes,
        *more: Scalar,
        **fields: object,
    ) -> Iterator[Case]:
        arguments = output([42]), *more
        yield case(f"wbin/{name}", sections, text, "", *arguments, wbin=elements(wbin), **fields)
        if source:
            lines = [line.strip() for line in source.split("|")]
            yield case(
                f"wbin/{name}-from-text",
                sections,
                text,
                "",
                *arguments,
                assembly=lines,
                assembles_to=elements(wbin),
                **fields,
            )

    body = "mov_imm r1, 42 | device_store_u32 r0, r1 | .end"
    yield from both(
        "smallest", "7.1 7.2 7.3 7.5", "a version 1 file", f".kernel k | {body}", module(Kernel())
    )
    yield from both(
        "declarations",
        "7.3 8.3",
        "registers, local memory and workgroup size",
        f".kernel k | .registers 2 | .local_memory 1000 | .workgroup_size 2, 3, 4 | {body}",
        module(Kernel(registers=2, local=1000, threads=(2, 3, 4))),
    )
    yield from both("stripped", "7.2", "a file without names", "", module(Kernel(), stripped=True))
    first, empty = Kernel((*constant(1), *STORE), b"first"), Kernel((), b"empty")
    caller = Kernel((CALL, 16 + 20, *STORE, HALT, *constant(42), RETURN), b"third")
    source = """.kernel first | mov_imm r1, 1 | device_store_u32 r0, r1 | .end | .kernel empty | .end
        | .kernel third | call f | device_store_u32 r0, r1 | halt | f: | mov_imm r1, 42 | return | .end"""
    text = "a call's target counts from the start of the code section"
    yield from both(
        "call-in-third-kernel",
        "6.4 7.2",
        text,
        source,
        module(first, empty, caller),
        kernel="third",
    )
    records = record(2, pack(1)) + record(3, b"\x84out\0\x03n\0")
    yield from both(
        "flags-and-parameters",
        "7.4 7.5 8.4",
        "version 2 records",
        f".kernel k | .workgroup_size 4 | .workgroup_resizable | .param out: u32[] | .param n: i16 | {body}",
        module(Kernel(threads=(4, 1, 1)), version=2, records=records),
        Scalar("n", 1, "i16"),
        threads=3,
    )
    records = record(1, b"k.py\0") + record(4, pack(0, 12))
    yield from both(
        "source-lines",
        "7.4 8.7",
        "a line for each instruction",
        '.source "k.py" | .kernel k | mov_imm r1, 42 | .line 12 | device_store_u32 r0, r1 | .end',
        module(Kernel(), version=2, records=records),
    )
    # p1 is true and the others false. Each guard that holds adds its own bit to r1.
    code = [0x28010000, 0]
    for guard in range(9):
        code += [0x41020010, 1 << guard, 0x00010100 | guard, 0x02000000]
    wbin = elements(module(Kernel([*code, *STORE]), version=2))
    yield case("wbin/every-guard", "6.2", "guards 0 to 8", "", output([0b011010011]), wbin=wbin)


def refused_code() -> dict[str, tuple[str, Sequence[int]]]:
    return {
        "unknown-opcode": ("6.1", [0xFF000000]),
        "unknown-modifier": ("6.1", [0x1B0102C0]),
        "second-word-missing": ("6.1", [0x00010203]),
        "reserved-bits": ("6.1", [0x00010200, 0x03000004]),
        "unused-operand": ("6.1", [0x00010200, 0x03040000]),
        "unused-scope": ("6.1", [0x00010200, 0x03000001]),
        "unused-destination": ("6.1", [HALT | 0x10000]),
        "reserved-guard": ("6.2", [NOP | 9]),
        "guard-on-if": ("3.1", [IF | 1, ENDIF]),
        "predicate-4": ("6.3", [0x28040200, 0x03000000]),
        "special-register-20": ("6.3", [0x41011420]),
        "register-past-count": ("6.3", [0x41200100]),
        "pair-past-count": ("6.3", [0x381F0030]),
        "run-of-four-past-count": ("6.3", [0x381D0040]),
        "original-compare-and-swap": ("6.6", [0x3D060200, 0x04080002]),
        "original-local-compare-and-swap": ("6.6", [0x3C060200, 0x04080000]),
        "call-into-instruction": ("6.4 6.6", [CALL, 16, HALT, *constant(NOP), RETURN]),
        "call-misaligned": ("6.4", [CALL, 14, HALT, RETURN]),
        "call-past-the-end": ("6.4", [CALL, 16, HALT]),
        "call-into-block": ("3.8", [CALL, 16, HALT, IF, RETURN, ENDIF]),
        "recursion": ("3.9", [CALL, 0]),
        "if-unclosed": ("3.8", [IF]),
        "blocks-cross": ("3.8", [IF, LOOP, ENDIF, ENDLOOP]),
        "two-elses": ("3.8", [IF, ELSE, ELSE, ENDIF]),
        "break-outside-loop": ("3.8", [BREAK]),
        "version-1-with-p0-guard": ("7.5", [NOP | 8]),
        "version-1-with-umin": ("7.5", [0x0C010200, 0x03000000]),
        "version-1-with-negation": ("7.5", [IF | 0x8000, ENDIF]),
        "version-1-with-wide-address": ("7.5", [0x3A080220]),
    }


def refused_files() -> dict[str, tuple[str, bytes]]:
    plain, other = Kernel(), Kernel(name=b"l")
    good = module(plain)
    table = len(good) - 32

    def patched(at: int, new: bytes) -> bytes:
        return good[:at] + new + good[at + len(new) :]

    def with_records(*records: bytes) -> bytes:
        return module(plain, version=2, records=b"".join(records))

    flags, parameters = record(2, pack(1)), record(3, b"\x84out\0")
    return {
        "wrong-magic": ("7.1", patched(0, b"WAVF")),
        "version-0": ("7.1", module(plain, version=0)),
        "version-3": ("7.1", module(plain, version=3)),
        "header-flags": ("7.1", patched(6, b"\1")),
        "cut-in-header": ("7.1", good[:31]),
        "cut-at-end": ("7.1", good[:-1]),
        "trailing-byte": ("7.1", good + b"\0"),
        "code-size-wraps": ("7.1", patched(12, pack(0xFFFFFFF0))),
        "no-kernels": ("7.3", module(stripped=True)),
        "too-many-kernels": ("7.3", patched(table - 4, pack(2))),
        "name-unterminated": ("7.2", patched(table - 5, b"x")),
        "name-empty": ("7.2", module(replace(plain, name=b""))),
        "name-with-control-character": ("7.2", module(replace(plain, name=b"a\n"))),
        "name-repeated": ("7.2", module(plain, plain)),
        "name-misplaced": ("7.3", patched(table, pack(4))),
        "257-registers": ("1.3", module(replace(plain, registers=257))),
        "too-much-local-memory": ("2.2", module(replace(plain, local=262145))),
        "1025-threads": ("1.1", module(replace(plain, threads=(5, 5, 41)))),
        "size-partly-zero": ("7.3", module(replace(plain, threads=(4, 0, 1)))),
        "code-left-over": ("7.3", patched(table + 28, pack(8))),
        "call-into-other-kernel": ("3.8", module(plain, replace(other, code=[CALL, 0]))),
        "version-2-unneeded": ("7.5", with_records()),
        "version-1-with-record": ("7.5", module(plain, records=flags)),
        "unknown-record": ("7.4", with_records(record(5, pack(0)))),
        "unknown-flag": ("7.4", with_records(record(2, pack(4)))),
        "record-repeated": ("7.4", with_records(flags, flags)),
        "records-out-of-order": ("7.4", with_records(parameters, flags)),
        "record-of-absent-kernel": ("7.4", with_records(record(2, pack(1), kernel=1))),
        "unknown-parameter-type": ("7.4", with_records(record(3, b"\x0ax\0"))),
        "too-few-lines": ("7.4", with_records(record(1, b"k.py\0"), record(4, pack(1)))),
    }


def cases() -> Iterator[Case]:
    yield from encodings()
    yield from accepted()
    of_code = {
        name: (sections, module(Kernel(code))) for name, (sections, code) in refused_code().items()
    }
    for name, (sections, wbin) in (of_code | refused_files()).items():
        text = "valid but for what the name says"
        advice = {"message": "reassemble"} if name.startswith("original") else {}
        yield case(
            f"refused-wbin/{name}",
            f"{sections} 7.6",
            text,
            wbin=elements(wbin),
            ending="module-refused",
            **advice,
        )
