"""Plants each fault in its own scratch copy of the source, and runs the conformance cases on it.

Run it in a configured build folder, as `make mutants` does. See docs/planted-faults.md.
"""

import argparse
import filecmp
import fnmatch
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from faults import Fault, MutantError, load_faults

RUNNER = "wave-conform"
CASE_SECONDS = 2
OUT_OF_TIME = "no result within the time limit"

# These follow the build folder's own arguments. Forced inlining is most of the engine's build time,
# and defining the attribute's name as nothing turns it off.
QUICK_BUILD = [
    "--quiet",
    "--disable-avx",
    "--disable-werror",
    "--disable-shared",
    "--enable-static",
    "CFLAGS=-Og -Dalways_inline=",
]


@dataclass(frozen=True)
class Verdict:
    word: str  # caught, SURVIVED or ERROR
    detail: str


def run(folder: Path, *command: str, statuses: tuple[int, ...] = (0,)) -> str:
    # An outer make's options and jobs are not meant for the copies.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
    result = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode not in statuses:
        raise MutantError(
            f"{shlex.join(command)} ended with status {result.returncode}\n{result.stderr[-2000:]}"
        )
    return result.stdout


def run_cases(copy: Path, jobs: int) -> tuple[int, list[dict[str, str]]]:
    """How many cases pass, and the report's entries for those that fail."""
    flags = [f"--jobs={jobs}", f"--timeout={CASE_SECONDS}", "--json=-"]
    text = run(copy, f"./{RUNNER}", *flags, "conformance/cases", statuses=(0, 1))
    if not text:
        raise MutantError(f"{RUNNER} gave no report")
    report = json.loads(text)
    return report["passed"], [case for case in report["cases"] if case["result"] == "failed"]


def prepare_unchanged(copy: Path, jobs: int) -> None:
    build = Path.cwd()
    run(build, "make", "distdir", f"distdir={copy}")
    configured = shlex.split(run(build, "./config.status", "--config"))
    run(copy, "./configure", *configured, *QUICK_BUILD)
    run(copy, "make", f"-j{jobs}", RUNNER)
    passed, failed = run_cases(copy, jobs)
    if failed or not passed:
        failures = "".join(f"\n{case['name']}: {case['message']}" for case in failed)
        raise MutantError(f"{passed} cases pass, and {len(failed)} fail{failures}")
    print(f"The unchanged copy passes all {passed} cases.", flush=True)


def judge(fault: Fault, unchanged: Path) -> Verdict:
    with tempfile.TemporaryDirectory(dir=unchanged.parent) as folder:
        copy = Path(folder)
        try:
            # The times are copied too, so make rebuilds only what depends on the changed file.
            shutil.copytree(unchanged, copy, symlinks=True, dirs_exist_ok=True)
            source = copy / fault.file
            source.write_text(fault.applied_to(source.read_text("utf-8")), "utf-8")
            run(copy, "make", RUNNER)
            if filecmp.cmp(copy / RUNNER, unchanged / RUNNER, shallow=False):
                raise MutantError(f"it leaves {RUNNER} as it was")
            _, failed = run_cases(copy, 1)
        except (MutantError, OSError) as error:
            return Verdict("ERROR", str(error))
    if not failed:
        return Verdict("SURVIVED", "")
    # A busy machine runs out of time too, so that proves nothing.
    names = [case["name"] for case in failed if OUT_OF_TIME not in case["message"]]
    if not names:
        return Verdict("ERROR", f"cases only ran out of time, first {failed[0]['name']}")
    return Verdict("caught", f"{len(names):4} failing, first {names[0]}")


def judge_all(faults: list[Fault], unchanged: Path, jobs: int) -> list[Verdict]:
    verdicts = []
    width = max(len(fault.name) for fault in faults)
    with ThreadPoolExecutor(jobs) as pool:
        for fault, verdict in zip(faults, pool.map(lambda f: judge(f, unchanged), faults)):
            print(f"{verdict.word:8} {fault.name:{width}} {verdict.detail}".rstrip(), flush=True)
            verdicts.append(verdict)
    return verdicts


def print_totals(faults: list[Fault], verdicts: list[Verdict]) -> None:
    caught = Counter(f.kind for f, verdict in zip(faults, verdicts) if verdict.word == "caught")
    print(f"\n{'kind':24} planted  caught")
    for kind, planted in Counter(fault.kind for fault in faults).items():
        print(f"{kind:24} {planted:7} {caught[kind]:7}")
    words = Counter(verdict.word for verdict in verdicts)
    print(f"\n{words['caught']} caught, {words['SURVIVED']} survived, {words['ERROR']} in error")


def choose_faults(patterns: list[str], parser: argparse.ArgumentParser) -> list[Fault]:
    faults = load_faults()
    names: set[str] = set()
    for pattern in patterns or ["*"]:
        matches = fnmatch.filter([fault.name for fault in faults], pattern)
        if not matches:
            parser.error(f"no fault matches '{pattern}'; --list shows them")
        names.update(matches)
    return [fault for fault in faults if fault.name in names]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a fault, or a pattern with * or ?")
    parser.add_argument("-j", "--jobs", type=int, default=1, help="faults to try at once (1)")
    parser.add_argument("--list", action="store_true", help="name the faults, and plant none")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs is at least 1")
    faults = choose_faults(options.names, parser)
    if options.list:
        for fault in faults:
            print(f"{fault.name:36} {fault.kind:24} {fault.file}")
        return 0

    # Unwinding removes the copies.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="wave-mutants-") as scratch:
        unchanged = Path(scratch) / "unchanged"
        try:
            prepare_unchanged(unchanged, options.jobs)
        except (MutantError, OSError) as error:
            print(f"The unchanged copy does not pass: {error}", file=sys.stderr)
            return 2
        verdicts = judge_all(faults, unchanged, options.jobs)
    print_totals(faults, verdicts)
    return 0 if all(verdict.word == "caught" for verdict in verdicts) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
