"""The written specification agrees with the tools and with itself."""

import re
import struct

from harness import SOURCE_ROOT, CommandTest, main

PAGES = {path.name: path.read_text("utf-8") for path in (SOURCE_ROOT / "spec").glob("*.md")}


class Specification(CommandTest):
    def test_the_instruction_reference_is_current(self):
        generated = self.run_command("tools/instruction-reference").stdout
        self.assertEqual(generated, PAGES["instructions.md"], "run `make update-reference`")

    def test_references_lead_somewhere(self):
        text = "".join(PAGES.values())
        sections = re.findall(r"(?m)^## (\d+\.\d+) ", text)
        self.assertEqual(len(sections), len(set(sections)))
        self.assertLess(set(re.findall(r"§(\d+\.\d+)", text)), set(sections))
        self.assertEqual(set(re.findall(r"\]\((\S+\.md)\)", text)), set(PAGES) - {"README.md"})

    def test_the_sample_kernel_assembles_cleanly(self):
        self.write("k.wave", PAGES["assembly.md"].split("```")[1])
        self.run_command("wave-asm", "-W", "error", "k.wave")

    def test_the_sample_encodings_are_right(self):
        rows = re.findall(r"\| `(.+)` \| `(\w{8})` \| `(\w{8})` \|", PAGES["encoding.md"])
        self.assertTrue(rows)
        for text, *words in rows:
            self.write("k.wave", f".kernel k\n{text}\n.end")
            self.run_command("wave-asm", "k.wave")
            code = struct.unpack_from("<II", (self.folder / "k.wbin").read_bytes(), 32)
            self.assertEqual([f"{word:08x}" for word in code], words)


if __name__ == "__main__":
    main()
