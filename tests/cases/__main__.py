"""Rewrites conformance/cases; `make update-cases` runs this."""

from .suite import FOLDER, files

for name, text in files().items():
    (FOLDER / name).write_text(text, encoding="utf-8")
