"""Kernels and helpers that wave-emu's tests share."""

import numpy as np
from harness import CommandTest

DTYPES = {
    "u8": np.uint8,
    "i8": np.int8,
    "u16": np.uint16,
    "i16": np.int16,
    "u32": np.uint32,
    "i32": np.int32,
    "f16": np.float16,
    "bf16": np.uint16,
    "f32": np.float32,
    "f64": np.float64,
}

IDLE = ".kernel idle\nhalt\n.end\n"

# out[i] = in[i] + step, with no test of i.
ADD_STEP = """\
.kernel add_step
.registers 8
.param in: u32[]
.param out: u32[]
.param step: u32
    mov_sr r3, sr_workgroup_id_x
    mov_sr r4, sr_workgroup_size_x
    mov_sr r5, sr_thread_id_x
    imad r3, r3, r4, r5
    mov_imm r4, 4
    imad r5, r3, r4, r0
    device_load_u32 r6, r5
    iadd r6, r6, r2
    imad r5, r3, r4, r1
    device_store_u32 r5, r6
    halt
.end
"""

# Workgroups from number r1 on never end; the others end at once.
ENDLESS = """\
.kernel endless
.param out: u32[]
.param first: u32
    mov_sr r2, sr_workgroup_id_x
    ucmp_lt p1, r2, r1
    loop
        break p1
    endloop
.end
"""


def holder(type_name):
    """A kernel that takes one buffer, `x`, and leaves it alone."""
    return f".kernel holder\n.param x: {type_name}[]\nhalt\n.end\n"


class EmuTest(CommandTest):
    """Flags are given as one string, split at spaces."""

    def emu(self, kernel, arguments="", **options):
        self.write("k.wave", kernel)
        return self.run_command("wave-emu", "k.wave", *arguments.split(), **options)

    def lines(self, kernel, arguments=""):
        result = self.emu(kernel, arguments)
        self.assertEqual(result.stderr, "")
        return result.stdout.splitlines()

    def numbers(self, kernel, arguments=""):
        return [int(line) for line in self.lines(kernel, arguments)]

    def fails(self, kernel, arguments, *saying, status=2, **options):
        self.write("k.wave", kernel)
        result = self.refused(
            "wave-emu", "k.wave", *arguments.split(), status=status, saying=saying, **options
        )
        self.assertFalse(result.stdout)
        return result

    def memory(self, arguments, size):
        """The first bytes of the flat space, as the flags leave it."""
        rows = self.lines(IDLE, f"{arguments} --dump-memory 0:{size}")
        return b"".join(bytes.fromhex(row.split(":")[1]) for row in rows)

    def saved(self, type_name, value):
        """What a buffer holds when it is given as `value`."""
        self.emu(holder(type_name), f"--param x={value} --save x=saved.npy")
        return np.load(self.folder / "saved.npy")

    def assert_same(self, actual, expected):
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))
        self.assertTrue(actual.tobytes() == expected.tobytes(), f"{actual}\n!=\n{expected}")
