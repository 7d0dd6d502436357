import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from derive import cli

LET = r"<!-- derive: let A, B \in \mathbb{R}^{n \times n} -->"


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def derive(capfd, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            cli.run(arguments)
        return Outcome(stopped.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def notes(tmp_path):
    """Writes a Markdown file whose displays stand on lines 3, 5, 7 and so on."""

    def write(*displays, name="notes.md"):
        text = "\n\n".join([LET, *(f"$$ {display} $$" for display in displays)])
        Path(tmp_path, name).write_text(text + "\n", encoding="utf-8")
        return name

    return write
