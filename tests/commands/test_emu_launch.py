"""wave-emu: the shape of a launch, exit statuses, faults, statistics and the observers."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

import harness
from emu_harness import ADD_STEP, ENDLESS, IDLE, EmuTest, holder

SIZES = [f"grid_size_{axis}" for axis in "xyz"] + [f"workgroup_size_{axis}" for axis in "xyz"]
SIZES.append("wave_width")


def report_sizes(directives=""):
    stores = "".join(
        f"mov_sr r1, sr_{name}\nmov_imm r2, {4 * i}\ndevice_store_u32 r2, r1\n"
        for i, name in enumerate(SIZES)
    )
    return f".kernel sizes\n{directives}\n{stores}.end\n"


def store_constant(name, value):
    return f".kernel {name}\nmov_imm r1, {value}\ndevice_store_u32 r0, r1\n.end\n"


class Shape(EmuTest):
    def sizes(self, arguments, directives=""):
        return self.numbers(report_sizes(directives), f"{arguments} --dump-u32 0:7")

    def test_defaults(self):
        self.assertEqual(self.sizes(""), [1, 1, 1, 32, 1, 1, 32])

    def test_one_two_or_three_dimensions(self):
        self.assertEqual(self.sizes("--grid 5 --workgroup 2,3"), [5, 1, 1, 2, 3, 1, 32])
        self.assertEqual(
            self.sizes("--grid=2,0x10,010 --workgroup 4,5,6 --wave-width=8"),
            [2, 16, 10, 4, 5, 6, 8],
        )

    def test_the_workgroup_is_the_kernels(self):
        declared = ".workgroup_size 16, 2"
        self.assertEqual(self.sizes("", declared)[3:6], [16, 2, 1])
        self.assertEqual(self.sizes("--workgroup 16,2,1", declared)[3:6], [16, 2, 1])
        self.fails(report_sizes(declared), "--workgroup 64", "16", "64")

    def test_registers_are_the_kernels(self):
        kernel = ".kernel k\n.registers 41\nmov_imm r40, 7\ndevice_store_u32 r0, r40\n.end\n"
        self.assertEqual(self.numbers(kernel, "--registers 8 --dump-u32 0:1"), [7])

    def test_types_and_registers_in_either_case(self):
        kernel = ".kernel k\ndevice_store_u32 r0, r1\n.end\n"
        flags = "--fill-iota 0:U32:3 --set-reg R1:9 --dump-u32 0:3"
        self.assertEqual(self.numbers(kernel, flags), [9, 1, 2])

    def test_local_memory(self):
        kernel = ".kernel k\n{}\nlocal_store_u32 r0, r0\n.end\n"
        self.emu(kernel.format(""), "--set-reg 0:16380")
        self.emu(kernel.format(""), "--set-reg 0:16384", status=1)
        self.emu(kernel.format(""), "--set-reg 0:16384 --local-memory 16388")
        self.emu(kernel.format(".local_memory 64"), "--set-reg 0:64 --local-memory 128", status=1)

    def test_choice_of_kernel(self):
        both = store_constant("first", 1) + store_constant("second", 2)
        self.assertEqual(self.numbers(both, "--dump-u32 0:1"), [1])
        self.assertEqual(self.numbers(both, "--kernel second --dump-u32 0:1"), [2])
        self.fails(both, "--kernel secnd", "did you mean 'second'", "first, second")

    def test_binary_with_flags_on_either_side(self):
        self.write("k.wave", store_constant("k", 9))
        self.run_command("wave-asm", "k.wave", "--no-symbols")
        result = self.run_command("wave-emu", "--set-reg=0:4", "k.wbin", "--dump-u32", "0:2")
        self.assertEqual(result.stdout, "0\n9\n")
        self.refused("wave-emu", "k.wbin", "--kernel", "k", status=2, saying="no named kernels")


class Host(EmuTest):
    LAUNCH = "--grid 9 --param in=u32[288]:iota --param out=u32[288] --param step=5 --print out"
    RESULT = "".join(f"{i + 5}\n" for i in range(288))

    def test_threads_change_no_result(self):
        for threads in [1, 3]:
            result = self.emu(ADD_STEP, f"{self.LAUNCH} --threads {threads}")
            self.assertEqual(result.stdout, self.RESULT)

    def test_vectors_run_or_are_unavailable(self):
        features = set(Path("/proc/cpuinfo").read_text().split())
        for kind, needs in [
            ("baseline", set()),
            ("avx2", {"avx2", "fma", "bmi2"}),
            ("avx512", {"avx512bw", "avx512dq", "avx512vl"}),
        ]:
            with self.subTest(kind):
                flags = f"{self.LAUNCH} --vectors {kind}"
                if needs <= features:
                    self.assertEqual(self.emu(ADD_STEP, flags).stdout, self.RESULT)
                else:
                    self.fails(ADD_STEP, flags, "this CPU has no AVX", status=77)

    def test_older_cpus(self):
        line = harness.command_line("wave-emu", "k.wave", *self.LAUNCH.split())
        if platform.machine() != "x86_64" or re.search(b"__[at]san_", Path(line[0]).read_bytes()):
            self.skipTest("needs an x86-64 build without a sanitizer's shadow memory")
        if not shutil.which("qemu-x86_64"):
            self.skip_missing("qemu-x86_64")
        self.write("k.wave", ADD_STEP)
        for cpu, flags, expected in [
            ("Nehalem", [], (0, self.RESULT)),
            ("Nehalem", ["--vectors=avx2"], (77, "")),
            ("Haswell", [], (0, self.RESULT)),
            ("Haswell", ["--vectors=avx512"], (77, "")),
        ]:
            with self.subTest(cpu=cpu, flags=flags):
                result = subprocess.run(
                    ["qemu-x86_64", "-cpu", cpu, *line, *flags],
                    cwd=self.folder,
                    capture_output=True,
                    text=True,
                    timeout=harness.TIMEOUT,
                    check=False,
                )
                self.assertEqual((result.returncode, result.stdout), expected, result.stderr)


class Statuses(EmuTest):
    def test_help_and_version(self):
        usage = self.run_command("wave-emu", "--help").stdout
        self.assertRegex(self.run_command("wave-emu", "-V").stdout, r"^wave-emu \d")
        flags = set(re.findall(r"--[a-z][a-z0-9-]+", usage))
        self.assertIn("--fill-iota", flags)
        for page in ["tools/wave-emu.1", "docs/wave-emu.md"]:
            text = (harness.SOURCE_ROOT / page).read_text(encoding="utf-8").replace("\\-", "-")
            self.assertEqual([flag for flag in flags if flag not in text], [], page)

    def test_bad_usage(self):
        for arguments, saying in [
            ("--grid 0", "from 1 to 4294967295"),
            ("--grid 1,4294967296", "from 1 to 4294967295"),
            ("--grid 1,1,1,1", "expected X"),
            ("--grid 1,,1", "whole number"),
            ("--grid -1", "whole number"),
            ("--grid 0x", "whole number"),
            ("--grid 4294967295,4294967295,4294967295", "grid"),
            ("--workgroup 0,0,0", "from 1"),
            ("--workgroup 1025", "1024"),
            ("--workgroup 65536,65536", "1024"),
            ("--wave-width 0", "from 4 to 64"),
            ("--wave-width 24", "24"),
            ("--registers 257", "from 1 to 256"),
            ("--local-memory 262145", "262144"),
            ("--device-memory 0xffffffffffffffff", "limit"),
            ("--device-memory 18446744073709551616", "18446744073709551615"),
            ("--max-instructions many", "'many'"),
            ("--threads 1025", "1024"),
            ("--vectors neon", "avx512, avx2 or baseline"),
            ("--gird 1", "did you mean '--grid'"),
            ("--grid", "needs a value"),
        ]:
            with self.subTest(arguments):
                self.fails(IDLE, arguments, saying)

    def test_bad_files(self):
        self.refused("wave-emu", status=2, saying="no input file")
        self.refused("wave-emu", "absent.wbin", status=2, saying="absent.wbin")
        self.fails(".kernel k\nfad r0, r0, r0\n.end\n", "", "k.wave:2:", status=1)
        self.write("short.wbin", b"WAVE\x01\0\0\0\x20\0")
        self.refused("wave-emu", "short.wbin", status=1, saying="short.wbin")

    def test_saving_cannot_replace_the_kernel(self):
        self.fails(holder("u8"), "--param x=u8[1] --save x=./k.wave", "would replace the input")
        self.assertEqual((self.folder / "k.wave").read_text(), holder("u8"))

    def test_text_gets_the_assemblers_warnings(self):
        kernel = ".kernel k\nmov_imm r1, 2\nfadd r1, r1, r1\ndevice_store_u32 r0, r1\n.end\n"
        warning = "k.wave:3:10: warning: r1 holds the integer 2"
        result = self.emu(kernel, "--dump-u32 0:1")
        self.assertEqual(result.stdout, "4\n")
        self.assertIn(warning, result.stderr)
        self.assertEqual(self.numbers(kernel, "-W none --dump-u32 0:1"), [4])
        self.assertNotIn(warning, self.emu(kernel, "--trace").stderr)
        self.assertIn(warning, self.emu(kernel, "-W all --trace").stderr)
        self.fails(kernel, "--warn error --dump-u32 0:1", warning, status=1)

    def test_instruction_limit(self):
        launch = "--param out=u32[1] --param first=0 --print out"
        self.fails(ENDLESS, f"{launch} --max-instructions 1000", "1000", status=3)

    def test_a_fault_says_where(self):
        result = self.fails(
            ADD_STEP,
            "--grid 3 --set-reg 1:1024 --device-memory 1316 --dump-u32 0:1",
            "add_step",
            "k.wave:15",
            status=1,
        )
        # Thread 73 is the first past the end. Its store follows four instructions of one word
        # and five of two.
        for part in [r"pc\W+0x0*38\b", r"\(2, ?0, ?0\)", r"lane 9\b", r"0x0*524\b"]:
            self.assertRegex(result.stderr, part)


STATISTICS = """\
Execution Statistics:
  Instructions executed: 9
    Integer ops:         1
    Float ops:           1
    Memory ops:          1
    Control ops:         6
    Wave ops:            0
    Atomic ops:          0

  Device memory:
    Loads:  0 (0 bytes)
    Stores: 32 (128 bytes)

  Local memory:
    Loads:  0 (0 bytes)
    Stores: 0 (0 bytes)

  Barriers: 1
  Divergent branches: 0

  Workgroups executed: 1
  Waves executed: 1
"""

NINE_INSTRUCTIONS = """\
.kernel nine
    mov_sr r0, sr_thread_id_x
    mov_imm r1, 4
    imul r0, r0, r1
    mov_imm r2, 1.5
    fadd r2, r2, r2
    mov r3, r2
    barrier
    device_store_u32 r0, r3
    halt
.end
"""

BRANCH = """\
.kernel branch
.registers 3
    mov_sr r0, sr_thread_id_x
    mov_imm r1, 2
    icmp_lt p1, r0, r1
    if p1
        @p1 fadd r2, r1, r1
    endif
    halt
.end
"""


class Looking(EmuTest):
    def test_statistics_follow_the_dumps(self):
        result = self.emu(NINE_INSTRUCTIONS, "--stats --dump-f32 124:2")
        self.assertEqual(result.stdout, "3.0\n0.0\n" + STATISTICS)

    def test_trace(self):
        result = self.emu(BRANCH, "--trace --grid 1,2 --workgroup 11 --wave-width 8")
        self.assertEqual(result.stdout, "")
        lines = [" ".join(line.split()) for line in result.stderr.splitlines()]
        self.assertEqual(
            [line for line in lines if "fadd" in line],
            [
                f"wg(0,{y},0) wave[0] pc=0x0018: @p1 fadd r2, r1, r1 ; active=0x03 k.wave:7"
                for y in (0, 1)
            ],
        )
        self.assertIn("wg(0,1,0) wave[1] pc=0x0024: halt ; active=0x07 k.wave:9", lines)

    def test_trace_has_a_line_for_each_counted_instruction(self):
        # More instructions than the trace keeps the text of.
        kernel = ".kernel k\n" + "".join(f"mov_imm r1, {i % 7}\n" for i in range(3000)) + ".end\n"
        result = self.emu(kernel, "--trace --stats --grid 2")
        self.assertIn("Instructions executed: 6000\n", result.stdout)
        self.assertEqual(
            [
                (int(pc, 16), int(value, 0))
                for pc, value in re.findall(r"pc=(\w+): \w+ r1, (\w+)", result.stderr)
            ],
            [(8 * i, i % 7) for i in range(3000)] * 2,
        )

    def test_trace_comes_before_the_fault(self):
        result = self.fails(store_constant("k", 1), "--trace --set-reg 0:2", status=1)
        self.assertRegex(result.stderr, r"^wg.*mov_imm.*\nwg.*device_store_u32.*\n.*error")

    def test_registers(self):
        self.assertEqual(
            self.lines(BRANCH, "-Wnone --dump-regs --workgroup 3 --wave-width 4 --dump-u32 0:1"),
            [
                "wg(0,0,0) wave[0] r0: 0x00000000 0x00000001 0x00000002",
                "wg(0,0,0) wave[0] r1: 0x00000002 in all lanes",
                "wg(0,0,0) wave[0] r2: 0x00000004 0x00000004 0x00000000",
                "wg(0,0,0) wave[0] p0: 0x0",
                "wg(0,0,0) wave[0] p1: 0x3",
                "wg(0,0,0) wave[0] p2: 0x0",
                "wg(0,0,0) wave[0] p3: 0x0",
                "0",
            ],
        )

    def test_registers_of_the_widest_wave(self):
        result = self.emu(BRANCH, "--dump-regs --trace --workgroup 128 --wave-width 64")
        values = " ".join(f"0x{i:08x}" for i in range(64, 128))
        self.assertIn(f"wg(0,0,0) wave[1] r0: {values}\n", result.stdout)
        self.assertIn("active=0xffffffffffffffff", result.stderr)


if __name__ == "__main__":
    harness.main()
