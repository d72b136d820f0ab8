"""wave-emu: .npy files, against NumPy itself."""

import io
import struct

import harness
import numpy as np
from emu_harness import DTYPES, EmuTest, holder


def npy_bytes(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version=version)
    return stream.getvalue()


def with_header(dictionary, elements=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(dictionary)) + dictionary.encode() + elements


def any_bits(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(np.random.default_rng(size).bytes(size), dtype).reshape(shape)


class Reading(EmuTest):
    def read(self, type_name, contents):
        self.write("in.npy", contents)
        return self.saved(type_name, "in.npy")

    def refuses(self, contents, *saying, type_name="f32"):
        self.write("in.npy", contents)
        self.fails(holder(type_name), "--param x=in.npy", "in.npy", *saying, status=1)

    def test_each_type_in_each_byte_and_index_order(self):
        for name, dtype in DTYPES.items():
            array = any_bits((3, 4, 5), dtype)
            swapped = array.byteswap().view(array.dtype.newbyteorder())
            for stored in [array, swapped, np.asfortranarray(array), np.asfortranarray(swapped)]:
                with self.subTest(dtype=stored.dtype.str, fortran=np.isfortran(stored)):
                    self.assert_same(self.read(name, npy_bytes(stored)), array)

    def test_header_versions(self):
        array = any_bits((7,), np.float32)
        for version in [(1, 0), (2, 0), (3, 0)]:
            self.assert_same(self.read("f32", npy_bytes(array, version)), array)

    def test_shapes(self):
        for shape in [(), (0,), (3, 0, 2), (1,), (1,) * 30 + (2, 2)]:
            array = any_bits(shape, np.int32)
            self.assert_same(self.read("i32", npy_bytes(array)), array)

    def test_fortran_order_across_the_readers_chunks(self):
        for shape in [(700, 801), (300001, 2), (2, 300001), (601, 1, 501, 2)]:
            array = any_bits(shape, np.float64)
            self.assert_same(self.read("f64", npy_bytes(np.asfortranarray(array))), array)

    def test_large_enough_for_several_threads(self):
        array = any_bits((17_000_003,), np.uint8)
        contents = npy_bytes(array).decode("latin-1")
        self.write("in.npy", npy_bytes(array))
        for source in ["in.npy", "/dev/stdin"]:
            launch = f"--param x={source} --threads 3 --save x=out.npy"
            self.emu(holder("u8"), launch, input=contents, encoding="latin-1")
            self.assert_same(np.load(self.folder / "out.npy"), array)

    def test_bool_is_a_byte(self):
        self.assert_same(self.read("u8", npy_bytes(np.array([True, False]))), np.uint8([1, 0]))

    def test_bf16_is_uint16_or_two_plain_bytes(self):
        bits = np.uint16([0x3FC0, 0xC000])
        for array in [bits, bits.view("V2")]:
            self.write("in.npy", npy_bytes(array))
            self.assertEqual(
                self.lines(holder("bf16"), "--param x=in.npy --print x"), ["1.5", "-2.0"]
            )

    def test_headers_of_other_writers(self):
        for dictionary in [
            '{"shape":(1,2),"fortran_order":False,"descr":"<u2"}',
            "{'descr': '<u2', 'fortran_order': True, 'shape': (1L, 2L, ) , }  \n",
        ]:
            self.assert_same(
                self.read("u16", with_header(dictionary, b"\1\0\2\0")), np.uint16([[1, 2]])
            )

    def test_a_pipe(self):
        contents = npy_bytes(np.uint8([4, 5]))
        launch = "--param x=/dev/stdin --print x"
        options = {"encoding": "latin-1"}
        result = self.emu(holder("u8"), launch, input=contents.decode("latin-1"), **options)
        self.assertEqual(result.stdout, "4\n5\n")
        self.fails(
            holder("u8"),
            launch,
            "truncated",
            status=1,
            input=contents[:-1].decode("latin-1"),
            **options,
        )

    def test_a_type_that_does_not_fit_is_named_with_the_fix(self):
        for dtype, name, saying in [
            (np.float64, "f32", "holds float64, not f32; save array.astype(numpy.float32)"),
            (np.int64, "u32", "holds int64, not u32; save array.astype(numpy.uint32)"),
            (np.uint16, "i16", "holds uint16, not i16; save array.astype(numpy.int16)"),
            (np.complex64, "f64", "holds complex64"),
            (np.bool_, "u32", "holds bool"),
            (np.float16, "bf16", "holds float16, not bf16"),
        ]:
            self.refuses(npy_bytes(np.zeros(2, dtype)), saying, type_name=name)

    def test_arrays_of_other_things(self):
        self.refuses(npy_bytes(np.zeros(2, [("名", "f4")]), (3, 0)), "structured")
        self.refuses(npy_bytes(np.array([None])), "Python objects")
        self.refuses(npy_bytes(np.array(["a"])), "'<U1'")
        self.refuses(npy_bytes(np.zeros(1, "M8[s]")), "'<M8[s]'")
        archive = io.BytesIO()
        np.savez(archive, x=np.zeros(1))
        self.refuses(archive.getvalue(), ".npz")

    def test_damaged_files(self):
        whole = npy_bytes(np.zeros(4, np.float32))
        for size in [6, 7, 9, 10, 127, 128, len(whole) - 1]:
            self.refuses(whole[:size], "truncated")
        self.refuses(b"", "not a .npy file")
        self.refuses(b"1.0,2.0,3.0\n", "not a .npy file")
        self.refuses(whole[:6] + b"\4" + whole[7:], "version 4.0")
        self.refuses(b"\x93NUMPY\2\0\xff\xff\xff\xff", "limit")
        for shape, saying in [
            ("(-1,)", "damaged"),
            ("(1 2)", "damaged"),
            ("(" + "1," * 65 + ")", "damaged"),
            ("(4294967296, 4294967296)", "overflows"),
            ("(99999999999999999999999,)", "overflows"),
            ("(1000000000000,)", "truncated"),
        ]:
            dictionary = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}"
            self.refuses(with_header(dictionary, bytes(8)), saying)
        self.refuses(with_header("{'descr': '<f4', 'shape': ()}", bytes(4)), "damaged")


class Writing(EmuTest):
    def test_the_bytes_are_numpys(self):
        for name, array in [("f32", any_bits((2, 3), np.float32)), ("i8", any_bits((5,), np.int8))]:
            self.write("in.npy", npy_bytes(array))
            self.saved(name, "in.npy")
            self.assertEqual((self.folder / "saved.npy").read_bytes(), npy_bytes(array))


if __name__ == "__main__":
    harness.main()
