"""The kernels in examples/: each header's command, and NumPy's answers on ragged sizes."""

import re
import shlex

import harness
import numpy as np

EXAMPLES = harness.SOURCE_ROOT / "examples"
WAVE_WIDTHS = (4, 8, 16, 32, 64)


def groups(items, per_group):
    return -(-items // per_group)


def tiles(columns, rows):
    return f"{groups(columns, 16)},{groups(rows, 16)}"


def mandelbrot(width, height, limit):
    def middles(count):
        return (np.arange(count, dtype=np.float32) + 0.5) / np.float32(count)

    cx, cy = np.meshgrid(middles(width) * 3 - 2, middles(height) * 2.5 - 1.25)
    x, y = np.zeros_like(cx), np.zeros_like(cy)
    steps = np.zeros(cx.shape, np.uint32)
    for _ in range(limit):
        inside = x * x + y * y <= 4
        x, y = np.where(inside, x * x - y * y + cx, x), np.where(inside, 2 * x * y + cy, y)
        steps += inside
    return steps


class Headers(harness.CommandTest):
    def test_each_command_prints_its_stated_result(self):
        paths = sorted(EXAMPLES.glob("*.wave"))
        self.assertGreaterEqual(len(paths), 7)
        for path in paths:
            with self.subTest(path.name):
                header = re.sub(r"(?m)^;", "", path.read_text().split("\n\n")[0])
                command = re.search(r"wave-emu .*", header.replace("\\\n", "")).group()
                self.assertIn(f"examples/{path.name}", command)
                result = self.run_command(*shlex.split(command), cwd=harness.SOURCE_ROOT)
                self.assertEqual(result.stdout.split(), header.split("Result:")[1].split())

    def test_each_assembles_without_warnings(self):
        for path in EXAMPLES.glob("*.wave"):
            self.run_command("wave-asm", "--warn", "error", path, "-o", "out.wbin")


class AgainstNumPy(harness.CommandTest):
    def setUp(self):
        super().setUp()
        self.random = np.random.default_rng(1)

    def words(self, *shape):
        return self.random.integers(0, 2**32, shape, dtype=np.uint32)

    def floats(self, *shape):
        return self.random.standard_normal(shape, dtype=np.float32)

    def check(self, example, grid, output, expected, **parameters):
        """Buffers have their exact sizes, so an access past an edge is a fault."""
        parameters.setdefault(output, np.full_like(expected, 12345))
        flags = ["--grid", grid, "--save", f"{output}=result.npy"]
        for name, value in parameters.items():
            if isinstance(value, np.ndarray):
                np.save(self.folder / f"{name}.npy", value)
                flags += ["--param", f"{name}={name}.npy"]
            else:
                flags += ["--param", f"{name}={value}"]
        for width in WAVE_WIDTHS:
            with self.subTest(shape=expected.shape, grid=grid, wave_width=width):
                kernel = EXAMPLES / f"{example}.wave"
                self.run_command("wave-emu", kernel, "--wave-width", width, *flags)
                result = np.load(self.folder / "result.npy")
                np.testing.assert_array_equal(result.ravel(), expected.ravel())

    def test_vector_add(self):
        for n in (1, 256, 1003):
            a, b = self.floats(n), self.floats(n)
            self.check("vector_add", groups(n, 256), "c", a + b, a=a, b=b, n=n)

    def test_vector_add_too_large_for_the_caches(self):
        n = 2**23 + 77
        buffers = [f"--param=a=f32[{n}]:iota", f"--param=b=f32[{n}]:iota", f"--param=c=f32[{n}]"]
        flags = [f"--grid={groups(n, 256)}", f"--param=n={n}", "--save=c=c.npy", *buffers]
        self.run_command("wave-emu", EXAMPLES / "vector_add.wave", *flags)
        expected = 2 * np.arange(n, dtype=np.float32)
        self.assertTrue(np.array_equal(np.load(self.folder / "c.npy"), expected))

    def test_reduction(self):
        for n, grid in ((1, 1), (257, 5), (10007, 3)):
            values = self.words(n)
            total = values.sum(dtype=np.uint32, keepdims=True)
            buffers = {"in": values, "sum": np.zeros_like(total)}
            self.check("reduction", grid, "sum", total, n=n, **buffers)

    def test_scan(self):
        for rows, n in ((1, 1), (1, 512), (1, 5003), (3, 301)):
            values = self.words(rows, n)
            sums = values.cumsum(axis=1, dtype=np.uint32)
            self.check("scan", rows, "out", sums, n=n, **{"in": values})

    def test_histogram(self):
        for n, grid, shift in ((1, 1, 0), (300, 4, 8), (10007, 3, 0), (2001, 2, 3)):
            values = self.words(n).astype(np.uint8)
            counts = np.histogram(values, 256 >> shift, (0, 256))[0].astype(np.uint32)
            inputs = {"bytes": values, "bins": np.zeros_like(counts), "shift": shift, "n": n}
            self.check("histogram", grid, "bins", counts, **inputs)

    def test_transpose(self):
        for rows, columns in ((1, 19), (32, 16), (37, 53)):
            matrix = self.floats(rows, columns)
            inputs = {"in": matrix, "rows": rows, "columns": columns}
            self.check("transpose", tiles(columns, rows), "out", matrix.T.copy(), **inputs)

    def test_matmul(self):
        for m, n, k in ((1, 1, 1), (16, 32, 48), (35, 18, 41), (3, 50, 7)):
            # Small integers, whose sums are exact in any order.
            a, b = np.round(self.floats(m, k) * 20), np.round(self.floats(k, n) * 20)
            self.check("matmul", tiles(n, m), "c", a @ b, a=a, b=b, m=m, n=n, k=k)

    def test_mandelbrot(self):
        for width, height, limit in ((1, 1, 0), (32, 16, 20), (75, 43, 200)):
            steps = mandelbrot(width, height, limit)
            inputs = {"width": width, "height": height, "limit": limit}
            self.check("mandelbrot", tiles(width, height), "steps", steps, **inputs)


if __name__ == "__main__":
    harness.main()
