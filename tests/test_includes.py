"""Includes run one way: each folder uses only itself and the folders below it."""

import re
import unittest

from harness import SOURCE_ROOT, main

LAYERS = ["support", "spec", "decode", "emu", "trace", "runtime", "conformance", "tools"]


class IncludeTest(unittest.TestCase):
    def test_no_folder_includes_a_higher_one(self):
        for level, folder in enumerate(LAYERS):
            sources = sorted((SOURCE_ROOT / folder).rglob("*.[ch]"))
            self.assertTrue(sources, folder)
            for source in sources:
                used = re.findall(r'^#include "(\w+|\.\.)/', source.read_text("utf-8"), re.MULTILINE)
                self.assertEqual(set(used) - set(LAYERS[: level + 1]), set(), source)


if __name__ == "__main__":
    main()
