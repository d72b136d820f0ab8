"""Which cases go in which file of conformance/cases."""

from collections.abc import Iterable

from . import (
    arithmetic,
    atomics,
    binaries,
    collectives,
    faults,
    flow,
    fragments,
    idioms,
    machine,
    memory,
    ordering,
    programs,
    reported,
    text,
)
from .case import Case, file_text
from .table import ROOT

FOLDER = ROOT / "conformance" / "cases"


def topics() -> dict[str, Iterable[Case]]:
    return {
        "atomics": atomics.cases(),
        "collectives": collectives.cases(),
        "comparisons": arithmetic.cases_of("9.7", "9.8"),
        "conversions": arithmetic.cases_of("9.6"),
        "f16": arithmetic.cases_of("9.4"),
        "f32": arithmetic.cases_of("9.3"),
        "f64": arithmetic.cases_of("9.5"),
        "flow": flow.cases(),
        "integers": arithmetic.cases_of("9.1", "9.2"),
        "memory": memory.cases(),
        "binaries": binaries.cases(),
        "faults": faults.cases(),
        "fragments": fragments.cases(),
        "machine": machine.cases(),
        "ordering": ordering.cases(),
        "idioms": idioms.cases(),
        "programs": programs.cases(),
        "reported": reported.cases(),
        "text": text.cases(),
    }


def files() -> dict[str, str]:
    return {f"{topic}.json": file_text(cases) for topic, cases in topics().items()}
