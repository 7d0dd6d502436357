import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from derive.report import ReportError, write_report
from derive.report.files import MARK

AGAIN = """
import pickle, sys
from derive.report import write_report
write_report(pickle.load(sys.stdin.buffer), sys.argv[1])
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_another_process_writes_the_same_bytes(mixed_run, mixed_report, tmp_path):
    subprocess.run(
        [sys.executable, "-c", AGAIN, tmp_path],
        input=pickle.dumps(mixed_run),
        env=os.environ | {"PYTHONHASHSEED": "7"},
        check=True,
    )
    assert contents(tmp_path) == contents(mixed_report)


def test_both_files_are_marked_and_record_the_seed(mixed_report):
    for text in contents(mixed_report).values():
        assert MARK.encode() in text[:500]
        assert b"with seed 41" in text


def test_a_report_replaces_its_own_files_alone(mixed_run, tmp_path):
    (tmp_path / "notes.tex").write_text("mine")
    write_report(mixed_run, tmp_path, title="First")
    write_report(mixed_run, tmp_path, title="Second")
    after = contents(tmp_path)
    assert after.keys() == {"notes.tex", "index.html", "report.tex"}
    assert after["notes.tex"] == b"mine"
    assert b"<h1>Second</h1>" in after["index.html"]


def test_a_users_own_report_is_not_overwritten(mixed_run, tmp_path):
    (tmp_path / "report.tex").write_text("my thesis")
    with pytest.raises(ReportError, match="report.tex was not written by derive"):
        write_report(mixed_run, tmp_path)
    assert contents(tmp_path) == {"report.tex": b"my thesis"}


def test_a_full_disk_leaves_the_old_report_whole(mixed_run, tmp_path, monkeypatch):
    write_report(mixed_run, tmp_path)
    before, write = contents(tmp_path), Path.write_bytes

    def until_full(path, data):
        write(path, data[:100])
        if "tex" in path.name:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", until_full)
    with pytest.raises(ReportError, match="No space left"):
        write_report(mixed_run, tmp_path, title="New")
    assert contents(tmp_path) == before


def test_a_course_extends_the_templates(mixed_run, tmp_path):
    templates = {
        "index.html": '{% extends "default/index.html" %}{% block footer %}Café{% endblock %}',
        "report.tex": '<% extends "default/report.tex" %><% block footer %>Term 2<% endblock %>',
        "custom.css": "h1 { color: teal; }",
    }
    for name, text in templates.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig")
    paths = write_report(mixed_run, tmp_path / "out", templates=tmp_path)
    page, latex = (path.read_text(encoding="utf-8") for path in paths)
    assert all(words in page for words in ("Café", "color: teal", "Transposing twice"))
    assert all(words in latex for words in ("Term 2", "Transposing twice"))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (b"\n<% if %>", r"report\.tex:2"),
        (b"<< report.autor >>", "autor"),
        (b'<% include "logo.tex" %>', "no template logo.tex"),
        (b"caf\xe9", "utf-8"),
    ],
)
def test_a_faulty_template_is_named_and_nothing_is_written(mixed_run, tmp_path, template, message):
    (tmp_path / "report.tex").write_bytes(template)
    with pytest.raises(ReportError, match=message):
        write_report(mixed_run, tmp_path / "out", templates=tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_missing_folder_of_templates_is_refused(mixed_run, tmp_path):
    with pytest.raises(ReportError, match="not a folder of templates"):
        write_report(mixed_run, tmp_path, templates=tmp_path / "absent")
