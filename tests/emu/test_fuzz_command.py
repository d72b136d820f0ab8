"""wave-conform fuzz: on the emulator, and on outside commands with planted faults."""

import contextlib
import json
import os
import pty
import re
import shlex
import subprocess

from harness import BUILD_DIR, TIMEOUT, CommandTest, main

EMU = ["--command", BUILD_DIR / "wave-emu"]
LEAST = ["--wbin-version", 1, "--widths", "8,16", "--capabilities", "none"]
for constant in "MAX_REGISTERS=64", "MAX_WORKGROUP_SIZE=256", "LOCAL_MEMORY_SIZE=16384":
    LEAST += ["--constant", constant]


class FuzzTest(CommandTest):
    def fuzz(self, *arguments, status=0, **options):
        return self.run_command("wave-conform", "fuzz", *arguments, status=status, **options).stdout

    def mock(self, script):
        """Flags for a shell script that sees the kernel's text in $text, and then runs it."""
        tools = shlex.quote(str(BUILD_DIR))
        lines = [f'text=$({tools}/wave-dis "$1")', script, f'exec {tools}/wave-emu "$@"', ""]
        return ["--command", "sh", "--command-arg", self.write("mock.sh", "\n".join(lines))]

    def rewriting(self, expression):
        assembler = shlex.quote(str(BUILD_DIR / "wave-asm"))
        return self.mock(f'echo "$text" | sed -E \'{expression}\' | {assembler} -W none -o "$1" -')

    def first_failure(self, flags):
        """Tries seeds one at a time, so that only one is shrunk."""
        for seed in range(1, 200):
            line = [BUILD_DIR / "wave-conform", "fuzz", *flags, "--seed", seed, "--count", 1]
            result = subprocess.run(
                [*map(str, line), "-o", "found here"],
                cwd=self.folder,
                capture_output=True,
                text=True,
                timeout=TIMEOUT,
                check=False,
            )
            if result.returncode:
                self.assertEqual((result.returncode, result.stderr), (1, ""))
                return result.stdout
        self.fail("the fault was not found")

    def check_shrunk(self, flags, mnemonic, most_lines):
        report = self.first_failure(flags)
        self.assertTrue(report.endswith("\n0 passed, 1 failed, 0 skipped\n"), report)
        (path,) = (self.folder / "found here").iterdir()
        (case,) = json.loads(path.read_text())["cases"]
        code = [line for line in case["assembly"] if line.startswith(" ")]
        self.assertLessEqual(len(code), most_lines, report)
        self.assertIn(mnemonic, "\n".join(code))
        saved = shlex.split(re.search(r"saved case: (.*)", report)[1])
        self.run_command("wave-conform", *saved[1:], status=1)
        for honest in [], EMU:
            result = self.run_command("wave-conform", *honest, path)
            self.assertTrue(result.stdout.endswith("1 passed, 0 failed, 0 skipped\n"))
        return case, report

    def test_the_emulator_agrees_with_itself(self):
        self.assertEqual(self.fuzz("--count", 200), "200 passed, 0 failed, 0 skipped\n")
        self.assertEqual(self.files(), [])

    def test_an_honest_command_passes_and_nothing_is_beyond_it(self):
        for claims in [], LEAST, ["--wave-width", 64]:
            report = self.fuzz(*EMU, *claims, "--count", 30)
            self.assertEqual(report, "30 passed, 0 failed, 0 skipped\n")

    def test_a_subtraction_that_adds(self):
        case, _ = self.check_shrunk(self.rewriting("s/isub /iadd /"), "isub", 8)
        self.assertEqual(case.get("grid", [1, 1, 1]), [1, 1, 1])

    def test_a_compare_and_swap_that_adds(self):
        flags = self.rewriting(r"s/atomic_cas (.*), r[0-9]+(, \.?[a-z]+)?$/atomic_add \1\2/")
        # A local one needs the loop that fills local memory, too.
        self.check_shrunk(flags, "atomic_cas", 20)

    def test_a_crash_is_shrunk_and_its_command_repeats_it(self):
        flags = self.mock("case $text in *bitrev*) kill -KILL $$; esac")
        _, report = self.check_shrunk([*flags, "--wave-width", 16], "bitrev", 1)
        repeat = shlex.split(re.search(r"repeat: (.*)", report)[1])
        again = self.fuzz(*repeat[2:], "-o", "found here", status=1)
        self.assertEqual(again, report)

    def test_a_hang_fails_one_kernel(self):
        flags = self.mock("if mkdir hung 2>/dev/null; then sleep 600; fi")
        report = self.fuzz(*flags, "--count", 3, "--jobs", 1, "--timeout", 2, status=1)
        self.assertIn("FAIL seed 1\n    no result within the time limit", report)
        self.assertTrue(report.endswith("\n2 passed, 1 failed, 0 skipped\n"), report)
        self.assertIn("fuzz-command-1.json", self.files())

    def test_only_the_first_failures_are_saved(self):
        report = self.fuzz("--command", "false", "--count", 5, "-o", "out", status=1)
        self.assertEqual((report.count("saved case: "), report.count("repeat: ")), (3, 5))
        self.assertEqual(len(list((self.folder / "out").iterdir())), 3)

    def test_what_the_target_declines_is_skipped(self):
        report = self.fuzz(*self.mock("exit 77"), "--count", 2)
        self.assertTrue(report.endswith("\n0 passed, 0 failed, 2 skipped\n"), report)

    def test_progress_shows_on_a_terminal(self):
        terminal, follower = pty.openpty()
        self.addCleanup(os.close, terminal)
        self.fuzz("--count", 3, stderr=follower)
        os.close(follower)
        shown = b""
        with contextlib.suppress(OSError):
            while part := os.read(terminal, 4096):
                shown += part
        self.assertRegex(shown, rb"\r3 of 3 kernels\r +\r$")

    def test_refusals(self):
        self.write("file", "")
        for arguments, status, saying in [
            (["--count", 0], 2, "--count"),
            (["--jobs", 0], 2, "--jobs"),
            (["--timeout", "soon"], 2, "--timeout"),
            (["kernel.wave"], 2, "only options"),
            (["-o", "file"], 2, "not a folder"),
            (["--command", "./absent"], 77, "no program"),
            ([*EMU, "--widths", 32, "--wave-width", 8], 77, "no wave width of 8"),
            ([*EMU, "--constant", "DEVICE_MEMORY_SIZE=0"], 2, "fits the target"),
        ]:
            self.refused("wave-conform", "fuzz", *arguments, status=status, saying=saying)


if __name__ == "__main__":
    main()
