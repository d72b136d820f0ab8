"""What a suite lacks. Each function returns the gaps, so an empty list is a pass."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from .case import Case, file_text
from .table import INSTRUCTIONS, read_sections

LEAST_CASES = 500
LABELS = ("name", "description", "sections", "widths")
# Taking these out leaves no valid kernel, or changes nothing on a target that keeps program order.
ONLY_REACHED = {"if", "else", "endif", "loop", "endloop", "wait", "nop"}
ONLY_REACHED |= {name for name in INSTRUCTIONS if name.startswith("fence_")}


def too_few(cases: list[Case]) -> list[str]:
    return [f"only {len(cases)} cases"] * (len(cases) < LEAST_CASES)


def uncited_sections(cases: list[Case]) -> list[str]:
    return sorted(read_sections() - {section for each in cases for section in each["sections"]})


def bad_citations(cases: list[Case]) -> list[str]:
    known = read_sections()
    return [each["name"] for each in cases if not set() < set(each["sections"]) <= known]


def repeats(cases: list[Case]) -> list[tuple[str, str]]:
    first: dict[str, str] = {}
    pairs = []
    for each in cases:
        substance = {key: value for key, value in each.items() if key not in LABELS}
        substance["arguments"] = [argument | {"name": ""} for argument in each.get("arguments", [])]
        key = json.dumps(substance, sort_keys=True)
        if key in first:
            pairs.append((first[key], each["name"]))
        first[key] = each["name"]
    return pairs


def parts(line: str) -> tuple[str, str]:
    """A line's guard and its mnemonic."""
    words = [*line.split(), "", ""]
    return (words[0], words[1]) if line.startswith("@") else ("", words[0])


def checked_results(cases: list[Case]) -> Iterator[Case]:
    for each in cases:
        expects = any("expect" in argument for argument in each.get("arguments", []))
        if expects and "assembly" in each and not each.keys() & {"ending", "assembles_to"}:
            yield each


def sabotaged(each: Case, name: str) -> Iterator[Case]:
    """The case without one use of the instruction, or with its lanes halting there."""
    lines = each["assembly"]
    for at in [at for at, line in enumerate(lines) if parts(line)[1] == name][-3:]:
        instead = [f"{parts(lines[at])[0]} halt", lines[at]] if name in ONLY_REACHED else []
        yield each | {
            "name": f"{name} at line {at + 1} of {each['name']}",
            "assembly": [*lines[:at], *instead, *lines[at + 1 :]],
            "max_instructions": 100_000,
        }


def unchecked_instructions(cases: list[Case], conform: Callable[..., list[str]]) -> list[str]:
    """Rows of the table that no case's results depend on. `conform` makes the command line."""
    users: dict[str, list[Case]] = {name: [] for name in INSTRUCTIONS}
    for each in checked_results(cases):
        for name in users.keys() & {parts(line)[1] for line in each["assembly"]}:
            users[name].append(each)
    trials = []
    for name, candidates in users.items():
        candidates.sort(key=lambda each, name=name: name not in each["name"])
        trials += [trial for each in candidates[:5] for trial in sabotaged(each, name)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sabotaged.json"
        path.write_text(file_text(trials), encoding="utf-8")
        run = subprocess.run(conform("--json", "-", path), capture_output=True, check=False)
    results = json.loads(run.stdout)["cases"]
    noticed = {
        each["name"].split()[0] for each in results if "wrong results" in each.get("message", "")
    }
    return sorted(users.keys() - noticed)
