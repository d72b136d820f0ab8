"""How commands write files, seen through wave-asm and wave-dis."""

import os
import resource
import stat

from harness import CommandTest, main

TEXT = ".kernel k\n.registers 1\n    halt\n.end\n"


class Outputs(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("k.wave", TEXT)
        self.run_command("wave-asm", "k.wave")
        self.old = self.write("old", "precious")

    def disassemble_to(self, output, **options):
        return self.run_command("wave-dis", "k.wbin", "-o", output, **options)

    def assert_untouched(self):
        self.assertEqual(self.old.read_text(), "precious")
        self.assertEqual(self.files(), ["k.wave", "k.wbin", "old"])

    def test_bad_input_leaves_the_old_file(self):
        self.refused("wave-asm", "-", "-o", "old", status=1, input=".kernel k\nelse\n.end")
        self.assert_untouched()

    def test_a_failed_write_leaves_the_old_file(self):
        def allow_ten_bytes():
            resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

        result = self.disassemble_to("old", status=2, preexec_fn=allow_ten_bytes)
        self.assertIn("cannot write old: File too large", result.stderr)
        self.assert_untouched()

    def test_a_full_stdout_is_an_error(self):
        with open("/dev/full", "w") as full:
            for command in [
                ["wave-dis", "k.wbin"],
                ["wave-dis", "--help"],
                ["wave-asm", "--dump-hex", "k.wave", "-o", "old"],
            ]:
                self.refused(*command, status=2, saying="No space left", stdout=full)
        self.assert_untouched()

    def test_unwritable_places(self):
        for output in ["missing/file", "."]:
            self.assertIn(f"cannot write {output}: ", self.disassemble_to(output, status=2).stderr)
        self.assert_untouched()

    def test_the_input_is_never_replaced(self):
        self.write("text.wbin", TEXT)
        for command in [["wave-asm", "text.wbin"], ["wave-dis", "k.wbin", "-o", "./k.wbin"]]:
            self.refused(*command, status=2, saying="would replace the input")

    def test_permissions(self):
        self.old.chmod(0o664)
        for name, mode in [("old", 0o664), ("new", 0o640)]:
            self.disassemble_to(name, umask=0o027)
            self.assertEqual((self.folder / name).read_text(), TEXT)
            self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), mode)

    def test_links_are_followed(self):
        (self.folder / "sub").mkdir()
        for name in ["old", "absent"]:
            link = self.folder / "sub" / name
            link.symlink_to(f"../{name}")
            self.disassemble_to(link)
            self.assertTrue(link.is_symlink())
            self.assertEqual((self.folder / name).read_text(), TEXT)

    def test_a_fifo_is_written_in_place(self):
        os.mkfifo(self.folder / "fifo")
        reader = os.open(self.folder / "fifo", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.disassemble_to("fifo")
        self.assertEqual(os.read(reader, 1000).decode(), TEXT)

    def test_standard_output_by_name(self):
        self.assertEqual(self.disassemble_to("/dev/stdout").stdout, TEXT)
        with self.old.open("a") as appended:
            self.disassemble_to("/dev/stdout", stdout=appended)
        self.assertEqual(self.old.read_text(), "precious" + TEXT)


if __name__ == "__main__":
    main()
