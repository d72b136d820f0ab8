"""wave-emu: the flags that set registers, and fill and dump memory by offset."""

import math
import struct
from decimal import Decimal
from fractions import Fraction

import harness
import numpy as np
from emu_harness import DTYPES, IDLE, EmuTest

STORE_R1 = ".kernel k\ndevice_store_u32 r0, r1\n.end\n"


def bf16_bits(value):
    """The bf16 nearest to a normal double, worked out in fractions."""
    unit = Fraction(2) ** (math.frexp(value)[1] - 8)
    rounded = math.copysign(round(Fraction(value) / unit) * unit, value)
    return struct.unpack("<I", struct.pack("<f", rounded))[0] >> 16


class Registers(EmuTest):
    def test_values(self):
        for text, bits in [
            ("7", 7),
            ("010", 10),
            ("0xDeadBeef", 0xDEADBEEF),
            ("4294967295", 0xFFFFFFFF),
            ("-1", 0xFFFFFFFF),
            ("-0x80000000", 0x80000000),
            ("1.5", 0x3FC00000),
            ("-0.0", 0x80000000),
            ("1e3", 0x447A0000),
            ("-inf", 0xFF800000),
            # Rounding to a double first would give 0x3F800000.
            ("1.00000005960464477539062500001", 0x3F800001),
        ]:
            with self.subTest(text):
                self.assertEqual(
                    self.numbers(STORE_R1, f"--set-reg 1:{text} --dump-u32 0:1"), [bits]
                )

    def test_refusals(self):
        for text, saying in [
            ("1:4294967296", "fits 32 bits"),
            ("1:-2147483649", "fits 32 bits"),
            ("1:1e39", "fits f32"),
            ("1:x", "must be an integer"),
            ("1:", "must be an integer"),
            ("256:0", "from 0 to 255"),
            ("1", "N:VALUE"),
        ]:
            self.fails(IDLE, f"--set-reg {text}", f"--set-reg {text}:", saying)


class Fills(EmuTest):
    def test_iota_of_each_type(self):
        for name, dtype in DTYPES.items():
            with self.subTest(name):
                values = np.arange(1001) * -3.0
                if name == "bf16":
                    expected = np.array([bf16_bits(value) for value in values], dtype)
                else:
                    expected = (values if "f" in name else values.astype(int)).astype(dtype)
                self.assertEqual(
                    self.memory(f"--fill-iota 3:{name}:1001:-3", expected.nbytes + 9),
                    bytes(3) + expected.tobytes() + bytes(6),
                )

    def test_iota_rounds_once(self):
        # Each of these lies so near to a tie that a stop at f32 would land on it.
        for scale in [1 + 2**-11 + 2**-40, 1 + 3 * 2**-11 - 2**-40, 2**-25 + 2**-60, -0.1, 70.0]:
            with np.errstate(over="ignore"):
                expected = (np.arange(1000) * scale).astype(np.float16).tobytes()
            self.assertEqual(self.memory(f"--fill-iota 0:f16:1000:{scale!r}", 2000), expected)
        for scale in [
            1 + 2**-8 + 2**-40,
            -(1 + 3 * 2**-8 - 2**-40),
            2**-120 * (1 + 2**-8 + 2**-50),
            1e30,
        ]:
            expected = struct.pack("<300H", *(bf16_bits(i * scale) for i in range(300)))
            self.assertEqual(self.memory(f"--fill-iota 0:bf16:300:{scale!r}", 600), expected)

    def test_iota_scale_has_the_precision_of_f32_and_f64(self):
        for name in ["f32", "f64"]:
            expected = np.arange(500, dtype=DTYPES[name]) * DTYPES[name](0.1)
            actual = self.memory(f"--fill-iota 0:{name}:500:0.1", expected.nbytes)
            self.assertEqual(actual, expected.tobytes())

    def test_order_is_zeros_then_iota_then_files(self):
        self.write("a:b.bin", b"\xaa\xbb")
        arguments = "--buffer 0x2:a:b.bin --fill-iota 0:u8:6 --fill-zero 0:u32:2 --arg 3:a:b.bin"
        self.assertEqual(self.memory(arguments, 7), bytes.fromhex("0001aaaabb0500"))

    def test_a_npy_file_gives_its_elements(self):
        array = np.arange(6, dtype=np.int64).reshape(2, 3)
        np.save(self.folder / "a.npy", np.asfortranarray(array.astype(">i8")))
        self.assertEqual(self.memory("--arg 1:a.npy", 49), b"\0" + array.tobytes())
        self.emu(IDLE, "--arg 0:a.npy --device-memory 48")
        self.fails(IDLE, "--arg 1:a.npy --device-memory 48", "--device-memory 49")
        np.save(self.folder / "c.npy", np.array([1 + 2j], ">c8"))
        self.assertEqual(self.lines(IDLE, "--arg 0:c.npy --dump-f32 0:2"), ["1.0", "2.0"])

    def test_any_other_file_gives_its_bytes(self):
        self.write("a.bin", b"\x93NUMPY\1\0")
        self.assertEqual(self.memory("--arg 0:a.bin", 8), b"\x93NUMPY\1\0")

    def test_inputs_large_enough_for_several_threads(self):
        count = (1 << 22) + 5
        self.write("data", np.arange(count, dtype=np.uint32).tobytes())
        starts = [*range(0, count, 1 << 18), count - 4]
        dumps = " ".join(f"--dump-u32 {4 * start}:6" for start in starts)
        expected = [start + i - 1 for start in starts for i in range(6)]
        expected[0] = expected[-1] = 0  # before and after the range
        for fill in ["--arg 4:data", f"--fill-iota 4:u32:{count}"]:
            launch = f"--device-memory {4 * count + 8} {fill} --threads 3 {dumps}"
            self.assertEqual(self.numbers(IDLE, launch), expected)

    def test_a_pipe(self):
        launch = "--device-memory 8 --arg 4:/dev/stdin --dump-memory 4:8"
        self.assertEqual(self.emu(IDLE, launch, input="WAVE").stdout, "00000004: 57 41 56 45\n")
        self.fails(IDLE, launch, "runs past", input="WAVES")

    def test_refusals_come_before_the_run(self):
        self.write("eight", bytes(8))
        for arguments, saying in [
            ("--fill-zero 0:f32:262145", "--device-memory 1048580"),
            ("--fill-zero 0:f32:1:2", "OFFSET:TYPE:COUNT"),
            ("--fill-iota 0:f64:0x2000000000000000", "overflows"),
            ("--fill-iota 0xffffffffffffffff:u8:1", "overflows"),
            ("--fill-iota 0:float:1", "unknown type 'float'"),
            ("--fill-iota 0:u32:4:0.5", "whole numbers"),
            ("--fill-iota 0:f32:4:nan", "finite"),
            ("--arg 1048569:eight", "--device-memory 1048577"),
            ("--arg 0:absent", "cannot read absent"),
            ("--arg 0:.", "cannot read ."),
            ("--arg eight", "OFFSET:FILE"),
            ("--dump-u32 1048576:1", "--device-memory 1048580"),
            ("--dump-f16 0:0x8000000000000000", "overflows"),
            ("--dump-f32 4", "OFFSET:COUNT"),
            ("--dump-memory 8:4", "END is before START"),
            ("--dump-memory 0:1048577", "--device-memory 1048577"),
        ]:
            with self.subTest(arguments):
                result = self.fails(IDLE, f"--trace {arguments}", arguments, saying)
                self.assertNotIn("wg(", result.stderr)

    def test_more_input_than_the_host_holds(self):
        self.fails(IDLE, "--device-memory 0x100000000000 --fill-iota 0:u8:0x100000000000", "memory")

    def test_flat_space_past_4_gib(self):
        kernel = ".kernel k\ndevice_load_u32 r2, r0:r1\ndevice_store_u32 r3, r2\n.end\n"
        launch = "--device-memory 0x100000010 --fill-iota 0x100000000:u32:4:7 --set-reg 0:12"
        self.assertEqual(
            self.lines(
                kernel,
                f"{launch} --set-reg 1:1 --dump-u32 0:1 --dump-memory 0x100000004:0x100000005",
            ),
            ["21", "000100000004: 07"],
        )


def shortest(value):
    """NumPy's shortest digits in the documented layout, with a tie going away from zero."""
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else str(value)
    digits = Decimal(np.format_float_scientific(value, unique=True, trim="-"))
    step = Decimal(1).scaleb(digits.as_tuple().exponent).copy_sign(digits)
    if Decimal(float(value)) == digits + step / 2:
        digits += step
    if digits and not -4 <= digits.adjusted() < 16:
        return f"{digits:e}".replace("+", "")
    return f"{digits:f}" + ("" if digits.as_tuple().exponent < 0 else ".0")


class Dumps(EmuTest):
    def dumped(self, name, array):
        self.write("data", array.tobytes())
        return self.lines(IDLE, f"--arg 0:data --dump-{name} 0:{array.size}")

    def assert_shortest(self, name, bits, values):
        lines = self.dumped(name, bits)
        self.assertEqual(len(lines), len(values))
        for line, value in zip(lines, values):
            self.assertEqual(line, shortest(value))

    def test_float_layout(self):
        for name, line in [
            ("f32", "1.0 0.1 1e-7 1e16 inf -inf NaN -0.0 0.0001 9.999999e-5 9999999000000000.0"),
            ("f32", "100.0 1.5e-7 -123.456 1e-45 1.1754944e-38 3.4028235e38 16777216.0 1.0039063"),
            ("f64", "5e-324 1.7976931348623157e308 0.30000000000000004 1e23"),
        ]:
            texts = line.split()
            self.assertEqual(self.dumped(name, np.array(texts, DTYPES[name])), texts)

    def test_floats_of_every_exponent(self):
        random = np.random.default_rng(1)
        for name, word, fraction_bits in [("f32", np.uint32, 23), ("f64", np.uint64, 52)]:
            top = np.iinfo(word).max
            powers = np.arange(1, top >> fraction_bits + 1, dtype=word) << word(fraction_bits)
            bits = np.concatenate(
                [powers, powers - word(1), random.integers(top, size=8000, dtype=word)]
            )
            self.assert_shortest(name, bits, bits.view(DTYPES[name]))

    def test_halves_print_as_f32(self):
        bits = np.append(np.arange(0, 1 << 16, 13), [0x7C00, 0x7F80]).astype(np.uint16)
        self.assert_shortest("f16", bits, bits.view(np.float16).astype(np.float32))
        self.assert_shortest("bf16", bits, (bits.astype(np.uint32) << 16).view(np.float32))

    def test_command_line_order(self):
        self.write("data", struct.pack("<if", -2, 0.5) + bytes(range(8, 20)))
        self.assertEqual(
            self.lines(
                IDLE,
                "--dump-f32 4:1 --dump-u32 0:1 --arg 0:data --dump-memory 1:0x14 --dump-u32 0:0"
                " --dump-i32 0:1 --dump-f32 4:1",
            ),
            [
                "0.5",
                "4294967294",
                "00000001: ff ff ff 00 00 00 3f 08 09 0a 0b 0c 0d 0e 0f 10",
                "00000011: 11 12 13",
                "-2",
                "0.5",
            ],
        )

    def test_all_of_memory(self):
        self.assertEqual(
            self.numbers(IDLE, "--fill-iota 0:u32:262144 --dump-u32 0:262144"), list(range(262144))
        )


if __name__ == "__main__":
    harness.main()
