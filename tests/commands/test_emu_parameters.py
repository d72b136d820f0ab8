"""wave-emu: --param, --print, and where buffers lie."""

import harness
import numpy as np
from emu_harness import ADD_STEP, DTYPES, IDLE, EmuTest, holder

BUFFERS = "--param in=u32[32]:iota --param out=u32[32]"

# Stores its first six registers in the flat space.
SHOW_ARGUMENTS = "".join(f"mov_imm r8, {4 * i}\ndevice_store_u32 r8, r{i}\n" for i in range(6))


def split_mix(seed, count):
    state = seed
    for _ in range(count):
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


class Parameters(EmuTest):
    def arguments(self, directives, arguments):
        kernel = f".kernel k\n{directives}\n{SHOW_ARGUMENTS}.end\n"
        return self.numbers(kernel, f"{arguments} -W none --dump-u32 0:6")

    def test_any_order(self):
        launch = (
            "--print out --param step=0x10 --param out=u32[32] --print in --param in=u32[32]:iota"
        )
        self.assertEqual(self.numbers(ADD_STEP, launch), [*range(16, 48), *range(32)])

    def test_scalars(self):
        for name, text, words in [
            ("u8", "255", [255]),
            ("i8", "-128", [0xFFFFFF80]),
            ("u16", "0xffff", [0xFFFF]),
            ("i32", "-2147483648", [0x80000000]),
            ("u32", "1e6", [1000000]),
            ("f16", "65519", [0x7BFF]),
            ("f16", "-inf", [0xFC00]),
            ("bf16", "-1.5", [0xBFC0]),
            ("bf16", "inf", [0x7F80]),
            ("f32", "2", [0x40000000]),
            ("f64", "0.1", [0x9999999A, 0x3FB99999]),
        ]:
            with self.subTest(name=name, text=text):
                registers = self.arguments(
                    f".param x: {name}\n.param y: u32", f"--param x={text} --param y=9"
                )
                self.assertEqual(registers[: len(words) + 1], [*words, 9])

    def test_scalars_that_do_not_fit(self):
        cases = """u8=256 i8=128 i16=-32769 u32=-1 u32=4294967296 i32=1.5 i32=nan f16=65520
            bf16=3.4e38 f32=1e39 f64=1e999 f32=1.5f f32=f32[4]"""
        for case in cases.split():
            name, text = case.split("=")
            kernel = f".kernel k\n.param x: {name}\nhalt\n.end\n"
            self.fails(kernel, f"--param x={text}", f"--param x={text}:", f" {name}")

    def test_names(self):
        self.fails(ADD_STEP, f"{BUFFERS} --param stpe=1", "'stpe'", "did you mean 'step'")
        self.fails(ADD_STEP, "--param out=u32[1]", "missing", "in=u32[COUNT] --param step=NUMBER")
        self.fails(ADD_STEP, "", "missing")
        self.fails(IDLE, "--param n=1", "declares no parameters")
        for arguments, saying in [
            ("--param step=2", "given twice"),
            ("--set-reg 2:1", "both --param and --set-reg"),
            ("--print outt", "did you mean 'out'"),
            ("--print step", "not a buffer"),
            ("--save sum=a.npy", "no parameter 'sum'"),
            ("--save out", "NAME=FILE.npy"),
            ("--param out=", "NAME=VALUE"),
        ]:
            result = self.fails(ADD_STEP, f"{BUFFERS} --param step=1 --trace {arguments}", saying)
            self.assertNotIn("wg(", result.stderr)

    def test_bad_buffers(self):
        for value, saying in [
            ("1024", "give FILE.npy or f32[COUNT]"),
            ("u32[4]", "buffer of f32, not u32"),
            ("f32[4", "give FILE.npy"),
            ("f32[]", "whole number"),
            ("f32[-4]", "whole number"),
            ("f32[4]:ones", ":iota or :random"),
            ("f32[0x4000000000000000]", "overflows"),
            ("f32[0x400000000000]", "limit"),
            ("f32[0x40000000]", ".address_bits 64"),
            ("absent.npy", "cannot read absent.npy"),
        ]:
            self.fails(holder("f32"), f"--param x={value}", saying)

    def test_registers_can_stand_for_parameters(self):
        launch = "--fill-iota 0:u32:32 --set-reg 1:128 --set-reg 2:3 --dump-u32 128:32"
        self.assertEqual(self.numbers(ADD_STEP, launch), list(range(3, 35)))
        launch = "--set-reg 0:0 --param out=u32[32] --param step=3 --print out"
        self.assertEqual(self.numbers(ADD_STEP, launch), [3] * 32)

    def test_new_buffers(self):
        self.assert_same(self.saved("f64", "f64[3]"), np.zeros(3))
        self.assert_same(self.saved("u8", "u8[0]:random"), np.zeros(0, np.uint8))
        self.assert_same(
            self.saved("i16", "i16[2,3,50]:iota"), np.arange(300, dtype=np.int16).reshape(2, 3, 50)
        )

    def test_print_by_type(self):
        for name, values in [
            ("u8", [0, 255]),
            ("i8", [-128, 127]),
            ("i16", [-32768, 5]),
            ("u16", [65535]),
            ("f16", [-0.5]),
        ]:
            np.save(self.folder / "a.npy", np.array(values, DTYPES[name]))
            lines = self.lines(holder(name), "--param x=a.npy --print x")
            self.assertEqual(lines, [str(value) for value in values])

    def test_random_is_split_mix_seeded_by_position(self):
        self.assertEqual(next(split_mix(0, 1)), 0xE220A8397B1DCDAF)  # its published first output
        for name, bits in [
            ("u8", 8),
            ("i16", 16),
            ("u32", 32),
            ("f16", 11),
            ("f32", 24),
            ("f64", 53),
        ]:
            tops = np.array([word >> 64 - bits for word in split_mix(0, 700)])
            expected = (tops / 2**bits if "f" in name else tops).astype(DTYPES[name])
            self.assert_same(self.saved(name, f"{name}[700]:random"), expected)
        launch = "--param x=bf16[9]:random --param y=bf16[9]:random --print y"
        lines = self.lines(".kernel k\n.param x: bf16[]\n.param y: bf16[]\nhalt\n.end\n", launch)
        self.assertEqual(list(np.float32(lines)), [(word >> 56) / 256 for word in split_mix(1, 9)])

    def test_random_is_the_same_for_any_threads(self):
        one, three = (self.saved("f32", f"f32[5000001]:random --threads {n}") for n in (1, 3))
        self.assert_same(one, three)

    def test_bounds_are_exact(self):
        for short, launch in [
            ("in", "in=u32[31] --param out=u32[32]"),
            ("out", "in=u32[32] --param out=u32[31]"),
        ]:
            result = self.fails(ADD_STEP, f"--param {launch} --param step=0", "lane 31", status=1)
            self.assertRegex(result.stderr, rf"buffer '?{short}\b")
        self.fails(ADD_STEP, "--param in=u32[0] --param out=u32[0] --param step=0", status=1)

    def test_buffers_alone_have_no_flat_space(self):
        kernel = ".kernel k\n.param x: u32[]\ndevice_load_u32 r2, r1\n.end\n"
        self.fails(kernel, "--param x=u32[4]", status=1)
        self.emu(kernel, "--param x=u32[4] --device-memory 4")

    def test_buffers_lie_far_apart(self):
        directives = ".param a: u8[]\n.param b: u8[]\n.param c: u8[]"
        launch = "--param a=u8[1] --param b=u8[1000] --param c=u8[1]"
        edges = [2**20, *self.arguments(directives, launch)[:3], 2**32]
        self.assertGreater(min(np.diff(edges)), 2**27)
        words = self.arguments(f".address_bits 64\n{directives}", launch)
        edges = [2**32] + [words[i] | words[i + 1] << 32 for i in (0, 2, 4)]
        self.assertGreater(min(np.diff(edges)), 2**40)

    def test_a_buffer_past_4_gib(self):
        kernel = """.kernel k
            .address_bits 64
            .param big: u8[]
            .param out: u32[]
            mov_imm r4, 1
            iadd r1, r1, r4
            device_store_u32 r0:r1, r4
            device_load_u32 r5, r0:r1
            device_store_u32 r2:r3, r5
            .end"""
        launch = "--param out=u32[1] --print out --param big=u8"
        self.assertEqual(self.numbers(kernel, f"{launch}[0x100000004]"), [1])
        self.fails(kernel, f"{launch}[0x100000003]", "big", status=1)


if __name__ == "__main__":
    harness.main()
