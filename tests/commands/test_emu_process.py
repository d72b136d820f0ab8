"""wave-emu as a process: saved files, full disks, closed pipes, terminals and signals."""

import os
import pty
import resource
import select
import signal
import subprocess
import termios
import unittest
from fcntl import ioctl

import harness
import numpy as np
from emu_harness import ADD_STEP, ENDLESS, IDLE, EmuTest

STEP = "--param in=u32[32]:iota --param out=u32[32] --param step=1"
FOREVER = "--param out=u32[1] --param first=3 --grid 4 --max-instructions 0 --save out=old.npy"

needs_prompt_signals = unittest.skipIf(
    b"__tsan_init" in (harness.BUILD_DIR / "wave-emu").read_bytes(),
    "ThreadSanitizer holds a signal back while a thread computes or waits in a write",
)


class ProcessTest(EmuTest):
    def setUp(self):
        super().setUp()
        self.old = self.write("old.npy", b"old")

    def assert_untouched(self):
        self.assertEqual(self.old.read_bytes(), b"old")
        self.assertEqual(self.files(), ["k.wave", "old.npy"])

    def start(self, kernel, arguments, **options):
        self.write("k.wave", kernel)
        line = harness.command_line("wave-emu", "k.wave", *arguments.split())
        process = subprocess.Popen(line, cwd=self.folder, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process


class Saving(ProcessTest):
    def test_over_its_own_input(self):
        np.save(self.old, np.arange(32, dtype=np.uint32).reshape(4, 8))
        self.emu(
            ADD_STEP, "--param in=old.npy --param out=old.npy --param step=1 --save out=old.npy"
        )
        self.assert_same(np.load(self.old), np.arange(1, 33, dtype=np.uint32).reshape(4, 8))
        self.assertEqual(self.files(), ["k.wave", "old.npy"])

    def test_one_name_in_two_folders(self):
        (self.folder / "sub").mkdir()
        self.emu(ADD_STEP, f"{STEP} --save in=a.npy --save out=sub/a.npy")
        self.assertEqual(
            [np.load(self.folder / name)[0] for name in ["a.npy", "sub/a.npy"]], [0, 1]
        )

    def test_a_fault_keeps_the_old_file(self):
        self.fails(ADD_STEP, f"{STEP} --grid 2 --save out=old.npy --save in=new.npy", status=1)
        self.assert_untouched()

    def test_targets_are_checked_before_the_run(self):
        for target, saying in [
            ("absent/a.npy", "cannot write absent/a.npy"),
            (".", "cannot write ."),
            ("./old.npy", "the same file"),
        ]:
            launch = f"{STEP} --trace --save out=old.npy --save in={target}"
            self.assertNotIn("wg(", self.fails(ADD_STEP, launch, saying).stderr)
            self.assert_untouched()

    def test_one_failed_file_keeps_all_the_old_ones(self):
        self.fails(
            ADD_STEP,
            "--param in=u32[9999] --param out=u32[32] --param step=1"
            " --save out=old.npy --save in=new.npy",
            "cannot write new.npy",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        self.assert_untouched()


class Streams(ProcessTest):
    def test_a_full_standard_output(self):
        for arguments in ["--print out", "--stats", "--dump-regs", "--dump-u32 0:99999"]:
            with open("/dev/full", "wb") as full:
                launch = f"{STEP} --save out=old.npy {arguments}"
                result = self.fails(ADD_STEP, launch, "No space left", stdout=full)
            self.assertEqual(result.stderr.count("\n"), 1)
            self.assert_untouched()

    def test_a_full_disk_ends_a_trace(self):
        for kernel, launch in [(ENDLESS, FOREVER), (IDLE, "")]:
            with open("/dev/full", "wb") as full:
                self.emu(kernel, f"{launch} --trace", status=2, stderr=full)
            self.assert_untouched()

    def test_a_closed_pipe_ends_a_trace(self):
        # Python ignores SIGPIPE, and its children do so too unless their signals are restored.
        for restore, status in [(True, -signal.SIGPIPE), (False, 2)]:
            process = self.start(
                ENDLESS, f"{FOREVER} --trace", stderr=subprocess.PIPE, restore_signals=restore
            )
            self.assertTrue(process.stderr.readline().startswith(b"wg(0,0,0) wave[0] pc=0x0000: "))
            process.stderr.close()
            self.assertEqual(process.wait(harness.TIMEOUT), status)
            self.assert_untouched()

    def test_files_are_saved_when_the_reader_has_seen_enough(self):
        process = self.start(
            ADD_STEP,
            f"{STEP} --dump-u32 0:262144 --save out=old.npy",
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.assertEqual(process.stdout.readline(), b"0\n")
        process.stdout.close()
        self.assertEqual(process.wait(harness.TIMEOUT), -signal.SIGPIPE)
        self.assertEqual(process.stderr.read(), b"")
        self.assert_same(np.load(self.old), np.arange(1, 33, dtype=np.uint32))

    @needs_prompt_signals
    def test_an_interrupt_while_printing_leaves_no_temporary(self):
        launch = f"{STEP} --dump-u32 0:262144 --save out=old.npy"
        process = self.start(ADD_STEP, launch, stdout=subprocess.PIPE, preexec_fn=allow_interrupts)
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(harness.TIMEOUT), -signal.SIGINT)
        self.assert_untouched()


def allow_interrupts():
    """A shell ignores SIGINT in what it runs in the background, and the tests may be that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def take_terminal():
    allow_interrupts()
    os.setsid()
    ioctl(2, termios.TIOCSCTTY, 0)


def screen_line(output):
    """What a terminal shows after text that has no line feed."""
    line = b""
    for part in output.split(b"\r"):
        line = part + line[len(part) :]
    return line.rstrip()


class Terminal(ProcessTest):
    def start_on_terminal(self, kernel, arguments):
        self.terminal, inside = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        process = self.start(kernel, arguments, stderr=inside, preexec_fn=take_terminal)
        os.close(inside)
        return process

    def read_until(self, text=None):
        """Reads up to `text`, or until the process has gone."""
        output = b""
        while text is None or text not in output:
            self.assertTrue(select.select([self.terminal], [], [], harness.TIMEOUT)[0])
            try:
                output += os.read(self.terminal, 4096)
            except OSError:
                break
        return output

    def test_progress_and_control_c(self):
        process = self.start_on_terminal(ENDLESS, f"{FOREVER} --threads 1")
        output = self.read_until(b"3 of 4")
        self.assertIn(b" 75%  3 of 4 workgroups", output)
        self.assert_untouched()
        os.write(self.terminal, b"\x03")
        self.assertEqual(process.wait(harness.TIMEOUT), -signal.SIGINT)
        output += self.read_until()
        self.assertNotIn(b"\n", output)
        self.assertEqual(screen_line(output), b"")
        self.assert_untouched()

    def test_the_line_is_cleared_when_the_run_ends(self):
        # Ever longer runs, until one is long enough on this host.
        for limit in [10**7 * 3**i for i in range(12)]:
            launch = f"--param out=u32[1] --param first=0 --max-instructions {limit}"
            process = self.start_on_terminal(ENDLESS, launch)
            before, _, message = self.read_until().partition(b"wave-emu: error")
            self.assertEqual(process.wait(harness.TIMEOUT), 3)
            if before:
                break
        self.assertIn(b"0 of 1 workgroups", before)
        self.assertEqual(screen_line(before), b"")
        self.assertTrue(before.endswith(b"\r") and message)

    def test_a_short_run_shows_nothing(self):
        process = self.start_on_terminal(IDLE, "")
        self.assertEqual(self.read_until(), b"")
        self.assertEqual(process.wait(harness.TIMEOUT), 0)

    @needs_prompt_signals
    def test_no_progress_without_a_terminal(self):
        process = self.start(ENDLESS, FOREVER, stderr=subprocess.PIPE, preexec_fn=allow_interrupts)
        self.assertEqual(select.select([process.stderr], [], [], 0.8)[0], [])
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.communicate(timeout=harness.TIMEOUT)[1], b"")
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assert_untouched()


if __name__ == "__main__":
    harness.main()
