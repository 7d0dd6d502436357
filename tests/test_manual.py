"""The examples in the README and in docs/ run as written, and their links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if fenced(p, "python")], ids=lambda p: p.name)
def test_python_examples_run_and_meet_their_own_assertions(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(fenced(page, "python")), "utf-8")
    assert [name for name in runpy.run_path(str(script)) if not name.startswith("__")]


@pytest.mark.parametrize("transcript", [t for page in PAGES for t in fenced(page, "console")])
def test_a_transcript_is_what_the_command_prints(transcript):
    command, _, shown = transcript.partition("\n")
    program, *arguments = shlex.split(command.removeprefix("$ "))
    executable = Path(sys.executable).with_name(program)
    done = subprocess.run([executable, *arguments], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.stdout == shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
