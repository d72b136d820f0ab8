"""What the command tests share: the built commands, a scratch folder, and a way to run them.

`make check` says where the commands are. To run one file by hand:

    WAVE_BUILD_DIR=build python3 tests/commands/test_emu_launch.py
"""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE_ROOT = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("WAVE_BUILD_DIR", ".")).resolve()

# Generous, because sanitizers and qemu are slow; it only has to catch a hang.
TIMEOUT = 300


def command_line(command, *arguments):
    """The argument list that starts a built command, such as "wave-emu"."""
    return [str(BUILD_DIR / command), *map(str, arguments)]


class CommandTest(unittest.TestCase):
    """Each test has an empty folder, `self.folder`, in which its commands run."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="wave-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, contents):
        """Writes text or bytes into the folder, exactly as given, and returns the path."""
        path = self.folder / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def files(self):
        """The names in the folder, sorted."""
        return sorted(path.name for path in self.folder.iterdir())

    def run_command(self, command, *arguments, status=0, **options):
        """Runs a command and checks its exit status. Options go to subprocess.run."""
        defaults = {
            "cwd": self.folder,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
            "timeout": TIMEOUT,
        }
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        line = command_line(command, *arguments)
        result = subprocess.run(line, check=False, **{**defaults, **options})
        report = f"{' '.join(line)}\n{result.stderr}"
        self.assertEqual(result.returncode, status, report)
        # A sanitizer exits with 1, which is also the status of a refused input.
        self.assertNotRegex(report, r"Sanitizer|: runtime error: ")
        return result

    def refused(self, command, *arguments, status, saying=(), **options):
        """Runs a command that must fail with `status`, and with each of `saying` on stderr."""
        result = self.run_command(command, *arguments, status=status, **options)
        for part in [saying] if isinstance(saying, str) else saying:
            self.assertIn(part, result.stderr)
        return result

    def skip_missing(self, what):
        """Skips the test for want of an optional tool, or fails it when CI=true."""
        if os.environ.get("CI") == "true":
            self.fail(f"{what} is missing")
        self.skipTest(f"{what} is missing")


def main():
    unittest.main(verbosity=2)
