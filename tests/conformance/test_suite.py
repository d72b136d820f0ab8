"""The whole suite on the emulator, at every wave width and with every kind of vectors."""

import json
import shutil
import subprocess

from conform_harness import ConformTest, copy_case
from harness import BUILD_DIR, SOURCE_ROOT, command_line, main

WIDTHS = [4, 8, 16, 32, 64]


class SuiteTest(ConformTest):
    def check_suite(self, vectors):
        line = command_line("wave-conform", "--vectors", vectors, "--json", "-")
        run = subprocess.run(line, capture_output=True, encoding="utf-8", check=False)
        if run.returncode == 77 and vectors != "baseline":
            self.skipTest(run.stderr)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertNotRegex(run.stderr, r"Sanitizer|: runtime error: ")
        stated = {
            case["name"]: sorted(case.get("widths", WIDTHS))
            for path in (SOURCE_ROOT / "conformance" / "cases").rglob("*.json")
            for case in json.loads(path.read_text("utf-8"))["cases"]
        }
        passed = {case["name"]: case["passed_widths"] for case in json.loads(run.stdout)["cases"]}
        self.assertEqual(passed, stated)
        self.assertGreaterEqual(len(passed), 500)

    def test_baseline(self):
        self.check_suite("baseline")

    def test_avx2(self):
        self.check_suite("avx2")

    def test_avx512(self):
        self.check_suite("avx512")

    def test_an_installed_tree_finds_its_own_suite_wherever_it_is_moved(self):
        for folder in ("bin", "share/wave/cases"):
            (self.folder / folder).mkdir(parents=True)
        program = shutil.copy(BUILD_DIR / "wave-conform", self.folder / "bin")
        self.save(copy_case(), name="share/wave/cases/one.json")
        self.assertEqual(self.run_command(program).stdout, "1 passed, 0 failed, 0 skipped\n")


if __name__ == "__main__":
    main()
