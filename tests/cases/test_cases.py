"""The committed cases are current and complete, and each check of that can fail."""

import json
import re
import sys
import unittest
from functools import partial
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path[:1] = [str(TESTS), str(TESTS / "commands")]

from harness import command_line

from cases import coverage, suite

FILES = {
    path.name: path.read_text(encoding="utf-8") for path in sorted(suite.FOLDER.glob("*.json"))
}
CASES = [case for text in FILES.values() for case in json.loads(text)["cases"]]
unchecked = partial(coverage.unchecked_instructions, conform=partial(command_line, "wave-conform"))


class Committed(unittest.TestCase):
    def test_files_are_current(self):
        fresh = suite.files()
        stale = [name for name in fresh | FILES if fresh.get(name) != FILES.get(name)]
        self.assertEqual(stale, [], "run `make update-cases`")

    def test_files_are_installed(self):
        listed = re.findall(r"[\w-]+\.json", (suite.FOLDER / "Makemodule.am").read_text())
        self.assertEqual(sorted(listed), list(FILES))

    def test_enough_cases_and_no_two_alike(self):
        self.assertEqual(coverage.too_few(CASES), [])
        self.assertEqual(coverage.repeats(CASES), [])

    def test_sections(self):
        self.assertEqual(coverage.uncited_sections(CASES), [])
        self.assertEqual(coverage.bad_citations(CASES), [])

    def test_every_instruction_decides_a_result(self):
        self.assertEqual(unchecked(CASES), [])


class Damaged(unittest.TestCase):
    def test_499_cases(self):
        self.assertEqual(coverage.too_few(CASES[:499]), ["only 499 cases"])

    def test_renamed_copy(self):
        copy = CASES[0] | {"name": "copy", "description": "new", "widths": [8]}
        self.assertEqual(coverage.repeats([CASES[0], copy]), [(CASES[0]["name"], "copy")])

    def test_section_without_a_case(self):
        rest = [case for case in CASES if "5.3" not in case["sections"]]
        self.assertEqual(coverage.uncited_sections(rest), ["5.3"])

    def test_unknown_or_no_section(self):
        cases = [{"name": "unknown", "sections": ["1.1", "1.9"]}, {"name": "none", "sections": []}]
        self.assertEqual(coverage.bad_citations(cases), ["unknown", "none"])

    def test_instructions_that_are_absent_unused_or_unreached(self):
        (case,) = (case for case in CASES if case["name"] == "bitrev/edges")
        first, *body, last = case["assembly"]
        padded = case | {"assembly": [first, "fsqrt r30, r30", *body, "halt", "nop", last]}
        gaps = set(unchecked([padded]))
        self.assertLessEqual({"dsqrt", "fsqrt", "nop"}, gaps)
        self.assertNotIn("bitrev", gaps)


if __name__ == "__main__":
    unittest.main()
