"""What each field of a case means, and what a damaged file gets."""

from conform_harness import COPY, ConformTest, case_file, copy_case, kernel
from harness import main

HALT = kernel("halt")


def storing(name, lines, buffer, *arguments, **fields):
    """One thread runs `lines`, with the buffer's address first among its arguments."""
    return {
        "name": name,
        "assembly": kernel(*lines),
        "workgroup": [1, 1, 1],
        "arguments": [{"type": "u32", **buffer}, *arguments],
        **fields,
    }


class MeaningTest(ConformTest):
    def test_elements_are_compared_by_type(self):
        rows = [
            ("passed", "f32", "7fc00001", "ffffffff", 0),
            ("failed", "u32", "7fc00001", "ffffffff", 0),
            ("failed", "f32", "7f800000", "7f800001", 5),
            ("failed", "f32", "7f800001", "7f800000", 5),
            ("failed", "f32", "7f7fffff", "7f800000", 5),
            ("failed", "f32", "7f800000", "ff800000", 5),
            ("failed", "f32", "80000000", "0", 0),
            ("passed", "f32", "80000000", "0", 1),
            ("failed", "f32", "80000001", "1", 2),
            ("passed", "f32", "80000001", "1", 3),
            ("failed", "f32", "3f800000", "3f800001", 0),
            ("passed", "f32", "3f800001", "3f7fffff", 2),
            ("failed", "f32", "3f7fffff", "3f800002", 2),
            ("passed", "f16", "7c01 0", "fe00 0", 0),
            ("failed", "bf16", "7c01 0", "fe00 0", 0),
            ("passed", "bf16", "0 7f81", "0 ffc0", 0),
            ("failed", "u8", "1 2 3 4", "1 2 3 5", 0),
        ]
        self.check_verdicts(
            [
                copy_case(f"{verdict} {i}", word, expect, type, {"ulps": ulps})
                for i, (verdict, type, word, expect, ulps) in enumerate(rows)
            ]
        )

    def test_f64_nans_are_equal_and_infinity_is_none(self):
        self.check_verdicts(
            [
                storing(name, [], {"type": "f64", "data": "7ff0000000000001", "expect": expect})
                for name, expect in [("passed", "fff8000000000000"), ("failed", "7ff0000000000000")]
            ]
        )

    def test_a_buffer_without_expectations_keeps_its_bits(self):
        store = ["mov_imm r1, 0x7fc00001", "device_store_u32 r0, r1"]
        results = self.check_verdicts(
            [
                storing("failed nan", store, {"type": "f32", "data": "7fc00000"}),
                storing("passed same", store, {"data": "7fc00001"}),
                storing("passed scratch", store, {"data": "0", "scratch": True}),
            ]
        )
        self.assertIn("should have stayed NaN (0x7fc00000)", results["failed nan"]["message"])

    def test_widths(self):
        store = ["mov_sr r1, sr_wave_width", "device_store_u32 r0, r1"]
        some = {"data": "0", "expect": "20", "expect_by_width": {"4": "4", "8": "8"}}
        cases = [storing("passed", store, some, widths=[4, 8, 32]), storing("failed", store, some)]
        results = self.check_verdicts(cases)
        self.assertEqual(results["passed"]["passed_widths"], [4, 8, 32])
        self.assertEqual(results["failed"]["width"], 16)
        results = self.results(cases, "--wave-width", 64, status=1)
        self.assertEqual(results["passed"]["result"], "skipped")

    def test_arguments_take_registers_in_order(self):
        lines = ["mov_imm r9, 4"]
        for register in (2, 3, 4, 5, 20):
            lines += [f"device_store_u32 r0:r1, r{register}", "iadd r0, r0, r9"]
        case = storing(
            "passed",
            lines,
            {"data": "0*5", "expect": ["ffffff80 80", "89abcdef 01234567 5"]},
            {"type": "i8", "value": "80"},
            {"type": "u8", "value": "80"},
            {"type": "f64", "value": "0123456789ABCDEF"},
            address_bits=64,
            registers={"r20": "5"},
        )
        self.check_verdicts([case])

    def test_the_flat_space_is_its_stretches_end_to_end(self):
        def case(name, expect):
            memory = [{"type": "u8", "data": "1 2 0*6"}, {"type": "u32", "data": "0", **expect}]
            return {"name": name, "assembly": COPY, "registers": {"r1": "8"}, "memory": memory}

        results = self.check_verdicts([case("passed", {"expect": "201"}), case("failed", {})])
        self.assertIn("memory@0x8[0] is 513", results["failed"]["message"])

    def test_each_ending_passes_only_where_it_is_expected(self):
        launches = {
            "finished": {"assembly": HALT},
            "fault": {"assembly": COPY},
            "limit": {"assembly": kernel("loop", "nop", "endloop"), "max_instructions": 50},
            "launch-refused": {"assembly": HALT, "grid": [0, 1, 1]},
            "module-refused": {"wbin": "57 41 56 45"},
        }
        cases = [
            {"name": f"{'passed' if got == want else 'failed'} {got} {want}", "ending": want, **how}
            for got, how in launches.items()
            for want in launches
        ]
        for name, text, message in [
            ("passed text", kernel("frob"), "frob"),
            ("failed message", kernel("frob"), "quux"),
            ("failed kernel", [], "kernel"),
        ]:
            refusal = {"ending": "module-refused", "message": message, "kernel": "k"}
            cases.append({"name": name, "assembly": text, **refusal})
        cases[-1]["assembly"] = [".kernel other", ".end"]
        self.check_verdicts(cases)

    def test_encodings_and_queries(self):
        self.write("k.wave", "\n".join(HALT))
        self.run_command("wave-asm", "k.wave")
        wbin = (self.folder / "k.wbin").read_bytes().hex(" ")
        self.check_verdicts(
            [
                {"name": "passed", "assembly": HALT, "assembles_to": wbin},
                {"name": "failed byte", "assembly": HALT, "assembles_to": wbin[:-2] + "ff"},
                {"name": "failed long", "assembly": HALT, "assembles_to": wbin + " 00"},
                {"name": "failed short", "assembly": HALT, "assembles_to": wbin[:-3]},
                {"name": "passed query", "queries": {"MAX_REGISTERS": {"min": 256, "max": 256}}},
                {"name": "failed min", "queries": {"CAP_RECURSION": {"min": 1}}},
                {"name": "failed max", "queries": {"WAVE_WIDTH": {"max": 32}}},
                copy_case("skipped", capabilities=["CAP_CLUSTER"]),
            ]
        )


class DamageTest(ConformTest):
    def check_refused(self, text, *saying):
        self.write("bad.json", text)
        result = self.refused("wave-conform", "bad.json", status=1, saying=["bad.json", *saying])
        self.assertEqual(result.stdout, "")

    def test_errors_name_the_field(self):
        buffer = {"type": "u32", "data": "0"}
        for fields, *saying in [
            ({"grd": 1}, "cases[1].grd", "did you mean 'grid'"),
            ({"name": ""}, "cases[1]: needs a 'name'"),
            ({"name": "a\nb"}, "cases[1].name"),
            ({"grid": [1, 1]}, "cases[1].grid"),
            ({"grid": [1, -1, 1]}, "cases[1].grid[1]"),
            ({"local_memory": 1.5}, "cases[1].local_memory"),
            ({"local_memory": 0}, "cases[1].local_memory"),
            ({"workgroup": [0, 0, 0]}, "cases[1].workgroup"),
            ({"queries": {"CAP_F64": {}}}, "queries.CAP_F64: needs"),
            ({"ending": "module-refused", "assembles_to": "0"}, "cases[1].assembles_to"),
            ({"widths": [12]}, "cases[1].widths[0]"),
            ({"widths": []}, "cases[1].widths"),
            ({"sections": [4.1]}, "cases[1].sections[0]"),
            ({"capabilities": ["CAP_F46"]}, "cases[1].capabilities[0]"),
            ({"ending": "broken"}, "cases[1].ending"),
            ({"wbin": "00"}, "cases[1].wbin"),
            ({"registers": {"r1": "1"}}, "registers.r1: already"),
            ({"registers": {"r256": "1"}}, "registers.r256"),
            ({"arguments": [buffer] * 257}, "cases[1].arguments: take 257"),
            ({"arguments": [{**buffer, "expect": "0 0"}]}, "arguments[0].expect: has 2"),
            ({"arguments": [{**buffer, "ulps": 1}]}, "arguments[0].ulps"),
            ({"arguments": [{**buffer, "data": ["0", "0x1"]}]}, "data[1]: '0x1'"),
            ({"arguments": [{**buffer, "data": "123456789"}]}, "'123456789' is no u32"),
            ({"arguments": [{**buffer, "data": "1*" + "9" * 30}]}, "limit of 2 GiB"),
            ({"arguments": [{**buffer, "type": "u64"}]}, "arguments[0].type"),
            ({"memory": [{"type": "u32", "value": "0"}]}, "cases[1].memory[0]"),
        ]:
            with self.subTest(fields):
                self.check_refused(case_file(copy_case("good"), {**copy_case(), **fields}), *saying)

    def test_files_that_are_not_cases(self):
        good = case_file(copy_case())
        for text, saying in [
            ("", "bad.json:1:1"),
            (good[:-9], "not valid JSON"),
            (good + "\n{}", "not valid JSON"),
            ("[" * 100000, "not valid JSON"),
            ("[1]", "no case file"),
            (case_file(), "one or more"),
            (good.replace('"version": 1', '"version": 2, "new": 1'), "version: is 2"),
            (good.replace('"name"', '"name": "a", "name"', 1), "name: is given twice"),
            (good.replace('"7"', r'"7\u0000 8"'), "NUL"),
            (good.encode("utf-16"), "UTF-8"),
            (good.encode().replace(b'"copy"', b'"caf\xe9"'), "UTF-8"),
        ]:
            with self.subTest(saying):
                self.check_refused(text, saying)

    def test_a_bom_and_crlf_change_nothing(self):
        self.write("a.json", "\ufeff" + case_file(copy_case()).replace("\n", "\r\n") + "\r\n")
        self.assertEqual(self.conform("a.json"), "1 passed, 0 failed, 0 skipped\n")


if __name__ == "__main__":
    main()
