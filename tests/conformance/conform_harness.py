"""What the tests of wave-conform share: small cases, and ways to run them."""

import json

from harness import CommandTest

COPY = [
    ".kernel copy",
    "    device_load_u32 r2, r0",
    "    device_store_u32 r1, r2",
    ".end",
]


def kernel(*lines):
    return [".kernel k", *lines, ".end"]


def copy_case(name="copy", word="7", expect=None, type="u32", output=(), **fields):
    """One thread copies a word. `output` adds to the fields of the buffer that it writes."""
    return {
        "name": name,
        "assembly": COPY,
        "workgroup": [1, 1, 1],
        "arguments": [
            {"name": "in", "type": type, "data": word},
            {
                "name": "out",
                "type": type,
                "data": f"0*{len(word.split())}",
                "expect": word if expect is None else expect,
                **dict(output),
            },
        ],
        **fields,
    }


def case_file(*cases):
    return json.dumps({"format": "wave-cases", "version": 1, "cases": cases}, indent=1)


class ConformTest(CommandTest):
    def save(self, *cases, name="cases.json"):
        return self.write(name, case_file(*cases))

    def conform(self, *arguments, status=0, **options):
        return self.run_command("wave-conform", *arguments, status=status, **options).stdout

    def results(self, cases, *arguments, status):
        """The JSON report's entry for each case, by name."""
        report = self.conform(self.save(*cases), "--json", "-", *arguments, status=status)
        return {entry["name"]: entry for entry in json.loads(report)["cases"]}

    def check_verdicts(self, cases, *arguments):
        """Each case's name starts with the result that it must get."""
        status = int(any(case["name"].startswith("failed") for case in cases))
        results = self.results(cases, *arguments, status=status)
        self.assertEqual(list(results), [case["name"] for case in cases])
        for name, entry in results.items():
            self.assertEqual(entry["result"], name.split()[0], entry)
        return results
