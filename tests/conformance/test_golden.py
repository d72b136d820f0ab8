"""wave-conform golden, with its files read as another back end's tests would read them."""

import json
import shutil

import numpy as np
from conform_harness import ConformTest, case_file, kernel
from harness import BUILD_DIR, SOURCE_ROOT, main

PASSED = "1 passed, 0 failed, 0 skipped\n"
ADD = SOURCE_ROOT / "examples" / "vector_add.wave"


def elements(field):
    bits = []
    for word in (field if isinstance(field, str) else " ".join(field)).split():
        value, _, count = word.partition("*")
        bits += [int(value, 16)] * int(count or 1)
    return bits


def add_flags(count, a=None):
    values = [a or f"f32[{count}]:iota", f"f32[{count}]:random", f"f32[{count}]", count]
    flags = [f"--param={name}={value}" for name, value in zip("abcn", values)]
    return [*flags, "--grid", (count + 255) // 256]


class GoldenTest(ConformTest):
    def record(self, *arguments):
        self.conform("golden", *arguments, "-o", "g.json")
        self.assertEqual(self.conform("g.json"), PASSED)
        (case,) = json.loads((self.folder / "g.json").read_text("utf-8"))["cases"]
        return case

    def test_it_records_inputs_and_right_results(self):
        a = np.repeat(np.float32([1.5, -2, 0, 7, 9]), [1, 3, 4, 100, 192])
        np.save(self.folder / "a.npy", a)
        case = self.record(ADD, *add_flags(300, "a.npy"), "--name", 'é"', "--wave-width", 16)
        self.assertEqual((case["name"], case["widths"], case["grid"]), ('é"', [16], [2, 1, 1]))
        first, second, out, count = case["arguments"]
        b = np.uint32(elements(second["data"])).view(np.float32)
        self.assertEqual(elements(first["data"]), a.view(np.uint32).tolist())
        self.assertEqual(elements(out["expect"]), (a + b).view(np.uint32).tolist())
        self.assertEqual((out["data"], count["value"]), ("00000000*300", "0000012c"))
        self.assertNotIn("expect", first)
        self.assertEqual(self.conform("g.json", "--command", BUILD_DIR / "wave-emu"), PASSED)

    def test_the_same_launch_gives_the_same_bytes(self):
        shutil.copy(ADD, self.folder / "moved.wave")
        self.run_command("wave-asm", "-g", "moved.wave")
        texts = {
            self.conform("golden", path, *add_flags(40), "-o", "-")
            for path in (ADD, "moved.wave", "moved.wbin")
        }
        self.assertEqual(len(texts), 1)

    def test_goldens_of_one_kernel_run_together(self):
        launches = [add_flags(5), add_flags(6), [*add_flags(6), "--wave-width=8"]]
        for name, flags in enumerate(launches):
            self.conform("golden", ADD, *flags, "-o", f"{name}.json")
        self.assertEqual(self.conform("."), "3 passed, 0 failed, 0 skipped\n")

    def test_hashes_guard_the_kernel_and_inputs(self):
        case = self.record(ADD, *add_flags(5))
        text = case_file(case)
        for old, new, field in [
            ("57 41 56 45", "57 41 56 46", "hashes.kernel"),
            ('"00000005"', '"00000004"', "hashes.inputs"),
            ("00000000*5", "00000001*5", "hashes.inputs"),
        ]:
            self.write("g.json", text.replace(old, new))
            self.refused("wave-conform", "g.json", status=1, saying=["g.json", field])

    def test_hashes_are_xxh3(self):
        of_nothing = "99aa06d3014798d86001c324468d497f"  # xxHash's published value
        case = {"name": "a", "assembly": [], "hashes": {"kernel": of_nothing, "inputs": of_nothing}}
        self.assertEqual(self.conform(self.save(case), "--list"), "a\t\t\n")

    def test_a_launch_that_changes_nothing_is_pointed_out(self):
        line = ["wave-conform", "golden", ADD, "-o", "g.json", *add_flags(5)]
        idle = [word if word != "--param=n=5" else "--param=n=0" for word in line]
        self.refused(*idle, "-W", "error", status=1, saying="changed no memory")
        self.assertEqual(self.files(), [])
        self.assertIn("changed no memory", self.run_command(*idle).stderr)
        self.assertEqual(self.run_command(*line).stderr, "")

    def test_a_tolerance(self):
        case = self.record(ADD, *add_flags(5), "--ulps", 2)
        self.assertEqual([value.get("ulps") for value in case["arguments"]], [None, None, 2, None])
        bits = elements(case["arguments"][2]["expect"])
        for distance, status in [(2, 0), (3, 1)]:
            case["arguments"][2]["expect"] = [f"{value + distance:x}" for value in bits]
            self.conform(self.save(case), status=status)

    def test_a_launch_by_offsets(self):
        lines = ["device_load_u32 r1, r0", "fadd r1, r1, r9", "device_store_u32 r5, r1"]
        self.write("k.wave", "\n".join([".kernel first", ".end", *kernel(*lines)]))
        flags = "--kernel k --set-reg 0:12 --set-reg 5:64 --set-reg 9:0.5 --fill-iota 0:f32:4"
        flags += " --fill-iota 21:u16:3 --dump-f32 64:1 --dump-memory 0:80 --ulps 1"
        case = self.record("k.wave", *flags.split())
        self.assertEqual(case["registers"], {"r0": "0000000c", "r5": "00000040", "r9": "3f000000"})
        image = b"".join(
            value.to_bytes(int(stretch["type"][1:]) // 8, "little")
            for stretch in case["memory"]
            for value in elements(stretch["data"])
        )
        start = np.arange(4, dtype=np.float32).tobytes() + bytes(5) + bytes([0, 0, 1, 0, 2, 0])
        self.assertEqual(image, start.ljust(1 << 20, b"\0"))
        self.assertEqual(
            [stretch for stretch in case["memory"] if "expect" in stretch],
            [{"type": "f32", "ulps": 1, "data": "00000000", "expect": "40600000"}],
        )
        self.assertLess((self.folder / "g.json").stat().st_size, 3000)

    def test_wide_addresses_and_narrow_scalars(self):
        declared = [".address_bits 64", ".param x: i8", ".param out: i32[]", ".param y: f64"]
        self.write("k.wave", "\n".join(kernel(*declared, "device_store_u32 r1:r2, r0")))
        case = self.record("k.wave", "--param=x=-3", "--param=out=i32[1]", "--param=y=1")
        self.assertEqual(case["arguments"][1]["expect"], "fffffffd")
        self.assertEqual(case["arguments"][2]["value"], "3ff0000000000000")

    def test_large_buffers_stay_in_proportion(self):
        count = 1 << 19
        self.conform("golden", ADD, *add_flags(count), "-o", "g.json")
        self.assertLess((self.folder / "g.json").stat().st_size, 3 * 4 * count * 3)
        self.assertEqual(self.conform("g.json"), PASSED)

    def test_a_failure_leaves_the_old_file(self):
        old = self.write("g.json", "old")
        self.write("k.wave", "\n".join(kernel("device_store_u32 r0, r0")))
        for flags, status, saying in [
            ("--set-reg 0:1 -o g.json", 1, "k.wave:2"),
            ("--max-instructions 1 --workgroup 64 -o g.json", 3, "limit"),
            ("--ulps 1 -o g.json", 2, "nothing to apply"),
            ("--device-memory 0x100000000 -o g.json", 2, "512 MiB"),
            ("--arg 0:g.json -o g.json", 2, "would replace"),
            ("-o k.wave", 2, "would replace"),
            ("", 2, "needs -o"),
        ]:
            with self.subTest(flags):
                arguments = ["golden", "k.wave", *flags.split()]
                self.refused("wave-conform", *arguments, status=status, saying=saying)
        self.assertEqual((self.files(), old.read_text()), (["g.json", "k.wave"], "old"))


if __name__ == "__main__":
    main()
