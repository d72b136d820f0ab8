"""Every planted fault still fits the source. `make mutants` builds and runs them."""

import unittest

from faults import Fault, MutantError, load_faults
from harness import SOURCE_ROOT, main


def example(old, new):
    return Fault("example", "kind", "file.c", old, new)


class FaultsTest(unittest.TestCase):
    def test_each_fault_applies_exactly_once(self):
        for fault in load_faults():
            with self.subTest(fault.name):
                text = (SOURCE_ROOT / fault.file).read_text("utf-8")
                self.assertNotEqual(fault.applied_to(text), text)

    def test_there_are_many_faults_and_no_two_alike(self):
        faults = load_faults()
        self.assertGreaterEqual(len(faults), 40)
        self.assertEqual(len({fault.name for fault in faults}), len(faults))
        self.assertEqual(len({(f.file, f.old, f.new) for f in faults}), len(faults))

    def test_layout_does_not_matter_and_new_text_is_literal(self):
        self.assertEqual(example("a + b", r"\1").applied_to("x = a +\n    b;"), r"x = \1;")

    def test_a_fault_that_does_not_fit_is_an_error(self):
        for old, new, saying in [("c", "d", "0 times"), ("a", "d", "2 times"), ("b", "b", "nothing")]:
            with self.assertRaisesRegex(MutantError, saying):
                example(old, new).applied_to("a + b * a")


if __name__ == "__main__":
    main()
