"""wave-asm and wave-dis: their flags, statuses and round trip."""

import re
import struct

from harness import SOURCE_ROOT, CommandTest, main

TEXT = """\
.kernel first
.registers 8
    MOV r1, sr_lane_id
    icmp_lt p1, r1, r0
    if p1
    call helper
    endif
    halt
helper:
    mov_imm r2, 1.5
    return
.end
"""

LISTING = """\
.kernel first
.registers 8
    mov_sr r1, sr_lane_id
    icmp_lt p1, r1, r0
    if p1
        call L0020
    endif
    halt
L0020:
    mov_imm r2, 0x3fc00000
    return
.end
"""


class Assembling(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("k.wave", TEXT)

    def assemble(self, *flags, source="k.wave"):
        self.run_command("wave-asm", source, "-o", "out.wbin", *flags)
        return (self.folder / "out.wbin").read_bytes()

    def test_the_default_output_follows_the_input(self):
        (self.folder / "a.b").mkdir()
        for source, output in [("x.y.wave", "x.y.wbin"), ("a.b/z", "a.b/z.wbin")]:
            self.write(source, TEXT)
            result = self.run_command("wave-asm", source)
            self.assertEqual(result.stdout + result.stderr, "")
            self.assertEqual((self.folder / output).read_bytes()[:8], b"WAVE\1\0\0\0")

    def test_the_listing(self):
        self.assemble()
        self.assertEqual(self.run_command("wave-dis", "out.wbin").stdout, LISTING)
        bare = self.run_command("wave-dis", "--no-directives", "out.wbin").stdout
        self.assertEqual(bare, re.sub(r"(?m)^\..*\n", "", LISTING))

    def test_offsets_and_words(self):
        self.assemble()
        for command, comment in [
            (["wave-dis", "--offsets", "out.wbin"], "0x0010"),
            (["wave-dis", "--raw", "out.wbin"], "3f000070 00000020"),
            (["wave-dis", "--raw", "--offsets", "out.wbin"], "0x0010: 3f000070 00000020"),
            (["wave-asm", "--dump-hex", "k.wave"], "0x0010: 3f000070 00000020"),
        ]:
            self.assertRegex(self.run_command(*command).stdout, f"call L0020 +; {comment}\n")

    def test_dump_ast_shows_where_parameters_arrive(self):
        self.write("p.wave", ".kernel p\n.address_bits 64\n.param x: f16[]\n.param n: u32\n.end")
        result = self.run_command("wave-asm", "--dump-ast", "-v", "p.wave")
        self.assertIn("  parameter x: f16[] in r0\n  parameter n: u32 in r2\n", result.stdout)
        self.assertIn("p.wbin: version 2", result.stderr)

    def test_no_symbols(self):
        binary = self.assemble("--no-symbols")
        self.assertNotIn(b"first", binary)
        self.assertEqual(struct.unpack_from("<II", binary, 16), (0, 0))

    def test_lines_are_kept_only_with_g(self):
        self.assertNotIn(b"k.wave", self.assemble())
        self.assemble("-g")
        listing = self.run_command("wave-dis", "out.wbin").stdout
        self.assertIn('.source "k.wave"\n', listing)
        self.assertIn(".line 10\n    mov_imm", listing)

    def test_every_listing_reassembles(self):
        seeds = SOURCE_ROOT / "tests/fuzz/seeds/assemble"
        for source in [*seeds.iterdir(), SOURCE_ROOT / "examples/matmul.wave"]:
            for flags in [[], ["-g"], ["--no-symbols"]]:
                with self.subTest(source=source.name, flags=flags):
                    binary = self.assemble(*flags, source=source)
                    self.run_command("wave-dis", "--offsets", "--raw", "out.wbin", "-o", "again")
                    self.assertEqual(self.assemble(source="again"), binary)

    def test_an_error_shows_its_line(self):
        self.write("bad.wave", ".kernel k\n    fmull r1, r2, r3 ; 積\n.end\n")
        self.assertEqual(
            self.refused("wave-asm", "bad.wave", status=1).stderr,
            "bad.wave:2:5: error: unknown instruction 'fmull'; did you mean 'fmul'?\n"
            "    2 |     fmull r1, r2, r3 ; 積\n"
            "      |     ^~~~~\n",
        )

    def test_warning_modes(self):
        self.write("w.wave", ".kernel k\n" + "loop\nendloop\n" * 30 + ".end\n")
        self.refused("wave-asm", "--warn=error", "w.wave", status=1, saying="never ends")
        self.assertNotIn("w.wbin", self.files())
        self.assertEqual(self.run_command("wave-asm", "-W", "none", "w.wave").stderr, "")
        for flags in [[], ["-Wall"]]:
            stderr = self.run_command("wave-asm", *flags, "w.wave").stderr
            self.assertEqual(stderr.count(": warning: "), 20)

    def test_the_wrong_kind_of_file(self):
        self.write("cut.wbin", self.assemble()[:50])
        self.write("empty", "")
        self.write("wide.wave", TEXT.encode("utf-16"))
        with open(self.folder / "huge", "wb") as huge:
            huge.truncate((256 << 20) + 1)
        for command, name, saying in [
            ("wave-dis", "cut.wbin", "truncated"),
            ("wave-dis", "empty", "truncated"),
            ("wave-dis", "k.wave", "not a .wbin"),
            ("wave-dis", "huge", "larger than the limit"),
            ("wave-asm", "out.wbin", "already a .wbin"),
            ("wave-asm", "empty", "holds no kernel"),
            ("wave-asm", "wide.wave", "UTF-16"),
        ]:
            result = self.refused(command, name, status=1, saying=[name, saying])
            self.assertEqual(result.stdout, "")

    def test_bad_usage(self):
        for arguments, saying in [
            ([], "no input file"),
            (["k.wave", "other"], "one input file"),
            (["k.wave", "-o"], "'-o' needs a value"),
            (["--no-symbol5", "k.wave"], "did you mean '--no-symbols'?"),
            (["--dump", "k.wave"], "'--dump'; it could be --dump-hex --dump-ast"),
            (["--check", "k.wave"], "unknown option '--check'\n"),
            (["--verbose=1", "k.wave"], "'--verbose' takes no value"),
            (["--verbose", "-xg", "k.wave"], "unknown option '-x'"),
            (["-W", "some", "k.wave"], "all, none or error"),
            (["-"], "give -o"),
            (["missing.wave"], "cannot read missing.wave: No such file"),
            (["."], "cannot read .: Is a directory"),
        ]:
            self.refused("wave-asm", *arguments, status=2, saying=saying)

    def test_help_and_man_pages_have_the_same_options(self):
        for command in ["wave-asm", "wave-dis"]:
            self.assertRegex(self.run_command(command, "-V").stdout, rf"^{command} \d+\.\d+")
            page = (SOURCE_ROOT / f"tools/{command}.1").read_text().replace("\\-", "-")
            text = self.run_command(command, "--help").stdout
            option = r"--[a-z-]+"
            self.assertEqual(set(re.findall(option, text)), set(re.findall(option, page)))


if __name__ == "__main__":
    main()
