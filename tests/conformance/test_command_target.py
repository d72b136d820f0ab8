"""Outside implementations: wave-emu as one, and stand-ins that misbehave."""

import json
import os
import select
import signal
import subprocess
import time
import xml.etree.ElementTree as ET
from pathlib import Path

from conform_harness import COPY, ConformTest, copy_case, kernel
from harness import BUILD_DIR, TIMEOUT, command_line, main

EMU = ["--command", BUILD_DIR / "wave-emu"]


class CommandTargetTest(ConformTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.addCleanup(os.environ.pop, "TMPDIR")
        os.environ["TMPDIR"] = str(self.temporary)

    def tearDown(self):
        self.assertEqual(list(self.temporary.iterdir()), [])

    def mock(self, script):
        """Flags for a shell script in which `emu "$@"` gives the right answer."""
        path = self.write("mock.sh", f"emu() {{ '{EMU[1]}' \"$@\"; }}\n{script}\n")
        return ["--command", "sh", "--command-arg", path, "--widths", 32]

    def started_process(self):
        """Waits for a mock to write the id of a process that it started."""
        path, deadline = self.folder / "pid", time.monotonic() + TIMEOUT
        while not (path.exists() and path.read_text().endswith("\n")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        return Path("/proc", path.read_text().strip())

    def test_wave_emu_passes_a_sample_of_the_suite(self):
        report = self.conform(*EMU, "--reports-errors", "--shard", "1/23", "--json", "-")
        self.assertGreater(json.loads(report)["passed"], 20)

    def test_it_gets_only_the_original_flags_and_version_1(self):
        case = copy_case("passed", assembly=[COPY[0], ".param a: u32[]", *COPY[1:]])
        script = 'printf "%s\\n" "$@" >words; cp "$2" given.wbin; shift; emu "$@"'
        flags = [*self.mock(script), "--command-arg", "$(a b)", "--wbin-version", 1]
        self.check_verdicts([case], *flags)
        words = (self.folder / "words").read_text().splitlines()
        self.assertEqual(words[0], "$(a b)")
        self.assertEqual(
            " ".join(sorted(set(words[2::2]))),
            "--arg --device-memory --dump-u32 --grid --set-reg --wave-width --workgroup",
        )
        self.assertEqual((self.folder / "given.wbin").read_bytes()[:6], b"WAVE\1\0")

    def test_what_it_lacks_is_skipped_by_name(self):
        def calls(depth):
            chain = [line for i in range(depth) for line in (f"call f{i}", "return", f"f{i}:")]
            return kernel(*chain, "return")

        def nested(depth):
            return kernel(*["if p1"] * depth, *["endif"] * depth)

        needs = {
            "CAP_F64": {"assembly": kernel("dadd r0, r2, r4")},
            "CAP_DEVICE_FENCE": {"assembly": kernel("fence_acq_rel .device")},
            "CAP_WAVE_PROGRESS": {"capabilities": ["CAP_WAVE_PROGRESS"]},
            "version 2": {"assembly": kernel("umin r0, r0, r0")},
            "widths": {"widths": [8]},
            "schedule": {"emulator_schedule": True},
            "reports none": {"ending": "limit"},
            "MAX_CALL_DEPTH of 9": {"assembly": calls(9)},
            "MIN_DIVERGENCE_DEPTH of 33": {"assembly": nested(33)},
            "MAX_WORKGROUP_SIZE of 512": {"workgroup": [256, 2, 1]},
            "DEVICE_MEMORY_SIZE": {"memory": [{"type": "u8", "data": "0*4097"}]},
            "MAX_REGISTERS of 65": {"assembly": kernel("mov r64, r0")},
        }
        cases = [{"name": f"skipped {why}", "assembly": kernel(), **needs[why]} for why in needs]
        within = [calls(8), nested(32), kernel("fence_acq_rel .workgroup", "mov r63, r0")]
        cases += [{"name": f"passed {i}", "assembly": text} for i, text in enumerate(within)]
        flags = [*EMU, "--widths", "16,32", "--wbin-version", 1, "--capabilities", "CAP_MMA"]
        for constant in ("CALL_DEPTH=8", "WORKGROUP_SIZE=256", "REGISTERS=64"):
            flags += ["--constant", f"MAX_{constant}"]
        flags += ["--constant", "DEVICE_MEMORY_SIZE=4096"]
        results = self.check_verdicts(cases, *flags, "--constant", "MIN_DIVERGENCE_DEPTH=32")
        for why in needs:
            self.assertIn(why, results[f"skipped {why}"]["message"])
        self.refused("wave-conform", "cases.json", *flags, "--wave-width", 8, status=77)

    def test_skips_do_not_hide_a_target_that_runs_nothing(self):
        query = {"name": "query", "queries": {"MAX_REGISTERS": {"min": 1}}}
        path = self.save(query, copy_case("one"), copy_case("two", capabilities=["CAP_CLUSTER"]))
        flags = [*self.mock("exit 77"), "--json", "r.json"]
        self.refused("wave-conform", path, *flags, status=77, saying="none was tested")
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["skipped"], 2)
        self.conform(path, *flags, "--name", "query")
        self.conform(path, *EMU, "--max-skips", 1)
        self.refused("wave-conform", path, *EMU, "--max-skips", 0, status=1, saying="1 skipped")
        flags = self.mock('case "$*" in *"width 64"*) exit 77; esac; emu "$@"')
        flags += ["--widths", "32,64", "--name", "one", "--max-skips", 0]
        self.refused("wave-conform", path, *flags, status=1, saying="1 skipped")

    def test_reported_errors(self):
        endless = kernel("loop", "endloop")
        cases = [
            {"name": "passed fault", "assembly": COPY, "ending": "fault"},
            {"name": "passed limit", "assembly": endless, "max_instructions": 9, "ending": "limit"},
            {"name": "passed 0", "assembly": COPY, "grid": [0, 1, 1], "ending": "launch-refused"},
            {"name": "passed module", "wbin": "57 41 56 45 0*28", "ending": "module-refused"},
        ]
        self.check_verdicts(cases, *EMU, "--reports-errors")
        for script in ("exit 0", "kill -KILL $$"):
            results = self.results(cases, *self.mock(script), "--reports-errors", status=1)
            self.assertEqual({entry["result"] for entry in results.values()}, {"failed"})

    def test_commands_that_are_wrong_fail(self):
        for script, saying in [
            ('emu "$@" | sed "s/^7$/8/"', "out[0] is 8"),
            ('emu "$@" | sed "1s/0/1/"', "in no buffer"),
            ('emu "$@" | sed 1d', "words, not"),
            ('emu "$@"; echo 0', "words, not"),
            ('emu "$@" | sed "s/^7$/4294967303/"', "'4294967303'"),
            ('echo hello; emu "$@"', "'hello'"),
            ('emu "$@"; echo oops >&2; exit 1', "status 1: oops"),
            ("exit 0", "0 words"),
            ("kill -KILL $$", "signal 9"),
            ("exec yes 0", "far more"),
        ]:
            with self.subTest(script):
                results = self.check_verdicts([copy_case("failed")], *self.mock(script))
                self.assertIn(saying, results["failed"]["message"])
        self.refused("wave-conform", "cases.json", "--command", "./none", status=77, saying="none")

    def test_any_bytes_in_a_message_leave_reports_valid(self):
        flags = self.mock(r"printf '<\033\377\355\240\200\357\277\277]]>\nok 2 é' >&2; exit 9")
        results = self.check_verdicts([copy_case("failed")], *flags, "--junit", "r.xml")
        failure = ET.parse(self.folder / "r.xml").find(".//failure")
        self.assertEqual(failure.get("message"), results["failed"]["message"])
        self.assertTrue(failure.get("message").endswith("<????????]]>\nok 2 é"))

    def test_a_hang_fails_one_case_and_leaves_no_process(self):
        flags = self.mock('[ -e pid ] || { sleep 600 & echo $! >pid; wait; }; emu "$@"')
        cases = [copy_case("failed"), copy_case("passed")]
        self.check_verdicts(cases, *flags, "-j", 1, "--timeout", 2)
        self.assertFalse(self.started_process().exists())

    def test_an_interrupt_leaves_no_process_or_file(self):
        flags = self.mock("sleep 600 & echo $! >pid; wait")
        old = self.write("old.json", "old")
        line = command_line("wave-conform", self.save(copy_case()), *flags, "--json", old)
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) == signal.SIG_IGN:
                continue  # as under a shell's &, and the command inherits that
            with subprocess.Popen(line, cwd=self.folder) as process:
                sleeper = self.started_process()
                process.send_signal(number)
                self.assertEqual(process.wait(TIMEOUT), -number)
            self.assertFalse(sleeper.exists())
            self.assertEqual(self.files(), ["cases.json", "mock.sh", "old.json", "pid", "tmp"])
            self.assertEqual(old.read_text(), "old")
            (self.folder / "pid").unlink()

    def test_a_killed_run_leaves_no_process(self):
        flags = self.mock("exec 3>alive; echo $$ >pid; exec sleep 600")
        os.mkfifo(self.folder / "alive")
        line = command_line("wave-conform", self.save(copy_case()), *flags)
        # Nothing can remove the files of a killed run.
        environment = {**os.environ, "TMPDIR": str(self.folder)}
        with subprocess.Popen(line, cwd=self.folder, env=environment) as process:
            alive = os.open(self.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)
            self.addCleanup(os.close, alive)
            self.started_process()
            process.kill()
        # The pipe ends when its last writer does.
        self.assertEqual(select.select([alive], [], [], TIMEOUT)[0], [alive])


if __name__ == "__main__":
    main()
