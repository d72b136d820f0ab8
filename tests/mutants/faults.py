"""The faults in faults/*.ini, and how one changes its file. See docs/planted-faults.md."""

import configparser
import re
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "faults"


class MutantError(Exception):
    """Something other than the cases decided the outcome."""


@dataclass(frozen=True)
class Fault:
    name: str
    kind: str
    file: str
    old: str
    new: str

    def applied_to(self, text: str) -> str:
        """Any white space in `old` matches any other, so reformatting breaks no fault."""
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        changed, count = re.subn(pattern, lambda _: self.new, text)
        if count != 1:
            raise MutantError(f"its old text occurs {count} times in {self.file}")
        if changed.split() == text.split():
            raise MutantError(f"it changes nothing in {self.file}")
        return changed


def load_faults() -> list[Fault]:
    faults = []
    for path in sorted(FOLDER.glob("*.ini")):
        parser = configparser.ConfigParser(interpolation=None, comment_prefixes=("#",))
        parser.read(path, "utf-8")
        faults += [Fault(name, **parser[name]) for name in parser.sections()]
    return faults
