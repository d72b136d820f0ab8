"""The facts that cases are built from and held to: the instruction table and the sections."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SPEC = ROOT / "spec"


@dataclass(frozen=True)
class Instruction:
    name: str
    version: int
    form: str
    result: str
    source: str
    section: str


def read_instructions() -> dict[str, Instruction]:
    rows = {}
    text = (SPEC / "instructions.def").read_text(encoding="utf-8")
    for number, group in enumerate(text.split("\nGROUP(")[1:], 1):
        for row in re.findall(r'^INSTRUCTION\((.*?), +"', group, re.MULTILINE):
            name, _, _, version, _, _, form, result, source = re.split(", +", row)
            rows[name] = Instruction(
                name, int(version), form, result.lower(), source.lower(), f"9.{number}"
            )
    return rows


def read_sections() -> set[str]:
    pages = "\n".join(page.read_text(encoding="utf-8") for page in SPEC.glob("*.md"))
    return set(re.findall(r"^## (\d+\.\d+) ", pages, re.MULTILINE))


def read_rows(path: str) -> list[list[str]]:
    """The rows of a tab-separated file under tests/."""
    lines = (ROOT / "tests" / path).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


INSTRUCTIONS = read_instructions()
