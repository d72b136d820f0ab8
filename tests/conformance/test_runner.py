"""Choosing cases, running them and reporting."""

import json
import subprocess
import xml.etree.ElementTree as ET

from conform_harness import ConformTest, copy_case, kernel
from harness import main

AWKWARD = "-it's <a> & \"b\" # SKIP \\ $(echo x) é日本 *"
MIXED = [
    copy_case("add/one", sections=["4.1", "10.2"], description="the first"),
    copy_case(AWKWARD, "3fc00000", "40000000", "f32", sections=["4.10"]),
    copy_case("add/two", sections=["4.1"], capabilities=["CAP_CLUSTER"]),
    copy_case("mul/one", sections=["4.2"]),
]


class ChoosingTest(ConformTest):
    def listed(self, *arguments):
        return [line.split("\t")[0] for line in self.conform("--list", *arguments).splitlines()]

    def test_filters(self):
        path = self.save(*MIXED)
        self.assertEqual(self.conform(path, "--list", "d/o"), "add/one\t4.1,10.2\tthe first\n")
        self.assertEqual(self.listed(path, "mul", "*/t?o"), ["add/two", "mul/one"])
        self.assertEqual(self.listed(path, "--section", "4.1"), ["add/one", "add/two"])
        self.assertEqual(self.listed(path, "--section", "4", "one"), ["add/one", "mul/one"])
        self.assertEqual(self.listed(path, "--name", AWKWARD), [AWKWARD])

    def test_usage_errors_and_filters_that_match_nothing(self):
        path = self.save(*MIXED)
        (self.folder / "empty").mkdir()
        for *arguments, saying in [
            ("add", "sub", "'sub'"),
            ("missing.json", "'missing.json'"),
            ("empty", "holds no"),
            ("--name", "add", "'add'"),
            ("--section", "1", "section '1'"),
            ("--shard", "0/2", "from 1 to 2"),
            ("--shard", "3/2", "from 1 to 2"),
            ("--wave-width", "12", "'12'"),
            ("--timeout", "nan", "--timeout"),
            ("--target", "emul", "did you mean 'emu'"),
            ("--widths", "32", "needs --command"),
            ("--json", "a", "--tap", "a", "two reports"),
            ("--json", "a", "--tap", "./a", "two reports"),
            ("--json", path, "would replace the cases"),
            ("--junit", "no/such/folder.xml", "cannot write"),
        ]:
            with self.subTest(arguments):
                result = self.refused("wave-conform", path, *arguments, status=2, saying=saying)
                self.assertEqual(result.stdout, "")
        self.assertEqual(self.files(), ["cases.json", "empty"])
        self.refused("wave-conform", path, "--target", "metal", status=77, saying="metal")

    def test_a_report_replaces_no_case_file(self):
        path = self.save(*MIXED)
        before = path.read_bytes()
        for flag in ("--json", "--tap", "--junit", "-o"):
            self.refused("wave-conform", flag, path, status=2, saying="would replace the cases")
        self.assertEqual(path.read_bytes(), before)

    def test_folders_are_read_in_order_and_once(self):
        (self.folder / "d" / "b").mkdir(parents=True)
        for name in ("c", "a", "b/z", ".hidden"):
            self.save(copy_case(name), name=f"d/{name}.json")
        self.write("d/notes.txt", "no case")
        self.assertEqual(self.listed("d", "d/a.json"), ["a", "b/z", "c"])
        self.save(copy_case("c"), name="other.json")
        self.refused("wave-conform", "d", "other.json", status=1, saying=["d/c.json", "other.json"])

    def test_shards_are_disjoint_and_complete(self):
        names = [f"case{i:02}" for i in range(11)]
        path = self.save(*map(copy_case, names))
        for count in (1, 3, 12):
            shards = [self.listed(path, "--shard", f"{i + 1}/{count}") for i in range(count)]
            self.assertEqual(sorted(name for shard in shards for name in shard), names)
            self.assertLessEqual(max(map(len, shards)) - min(map(len, shards)), 1)
        self.assertEqual(self.conform(path, "--shard", "12/12"), "0 passed, 0 failed, 0 skipped\n")


class ReportTest(ConformTest):
    def test_plain_report_and_its_command(self):
        self.save(*MIXED, name="my cases.json")
        lines = self.conform("my cases.json", "--threads", 1, status=1).splitlines()
        command = lines.pop(3).removeprefix("    repeat: ")
        self.assertEqual(
            lines,
            [
                f"FAIL {AWKWARD} at width 4: wrong results",
                "    out[0] is 1.5 (0x3fc00000), expected 2.0 (0x40000000)",
                "    out differs in 1 of 1 f32 elements",
                "SKIP add/two: needs CAP_CLUSTER",
                "section  passed  failed  skipped",
                "4.1           1       0        1",
                "4.2           1       0        0",
                "4.10          0       1        0",
                "10.2          1       0        0",
                "2 passed, 1 failed, 1 skipped",
            ],
        )
        self.assertIn(" --threads 1 --wave-width 4 ", command)
        again = subprocess.run(
            ["sh", "-c", command], cwd=self.folder, capture_output=True, check=False
        ).stdout.decode().splitlines()
        self.assertEqual((again[:3], again[-1]), (lines[:3], "0 passed, 1 failed, 0 skipped"))

    def test_reports_for_programs(self):
        reports = ["--tap", "r.tap", "--junit", "r.xml", "--json", "r.json", "-o", "r.txt"]
        self.assertEqual(self.conform(self.save(*MIXED), *reports, status=1), "")
        text = {path.suffix: path.read_text("utf-8") for path in self.folder.glob("r.*")}
        self.assertTrue(text[".txt"].endswith("2 passed, 1 failed, 1 skipped\n"))

        report = json.loads(text[".json"])
        self.assertEqual([report[key] for key in ("passed", "failed", "skipped")], [2, 1, 1])
        self.assertEqual(report["sections"]["4.1"], {"passed": 1, "failed": 0, "skipped": 1})
        failure = report["cases"][1]
        self.assertEqual((failure["name"], failure["result"]), (AWKWARD, "failed"))

        suite = ET.fromstring(text[".xml"]).find("testsuite")
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "skipped")], list("411"))
        self.assertEqual([case.get("name") for case in suite], [case["name"] for case in MIXED])
        self.assertEqual(suite[1].find("failure").get("message"), failure["message"])
        self.assertEqual(suite[2].find("skipped").get("message"), "needs CAP_CLUSTER")

        self.assertEqual(
            [line for line in text[".tap"].splitlines() if line[0] not in " #"],
            [
                "TAP version 13",
                "1..4",
                "ok 1 - add/one",
                "not ok 2 - " + AWKWARD.replace("\\", "\\\\").replace("#", "\\#"),
                "ok 3 - add/two # SKIP needs CAP_CLUSTER",
                "ok 4 - mul/one",
            ],
        )

    def test_the_number_of_jobs_changes_no_output(self):
        slow = {"name": "slow", "assembly": kernel("loop", "endloop"), "max_instructions": 300000}
        path = self.save(slow, *(copy_case(f"c{i}", "1", str(i % 3)) for i in range(40)))
        outputs = {self.conform(path, "-v", "-j", jobs, status=1) for jobs in (1, 2, 7)}
        self.assertEqual(len(outputs), 1)
        self.assertTrue(outputs.pop().endswith("13 passed, 28 failed, 0 skipped\n"))

    def test_an_endless_kernel_fails_alone(self):
        endless = {"name": "failed", "assembly": kernel("loop", "endloop"), "max_instructions": 0}
        results = self.check_verdicts([endless, copy_case("passed")], "-j", 1, "--timeout", 2)
        self.assertIn("time limit of 2 s", results["failed"]["message"])

    def test_a_full_disk_is_an_error(self):
        path = self.save(copy_case())
        self.refused("wave-conform", path, "--json", "/dev/full", status=2, saying="No space")
        with open("/dev/full", "w") as full:
            self.refused("wave-conform", path, stdout=full, status=2, saying="standard output")


if __name__ == "__main__":
    main()
