import re

import pytest

from derive.report import PdfError, write_report
from derive.report.pdf import build_pdf


def faults(log):
    """What runs off the page, is not in the fonts, is drawn from bitmaps or links nowhere."""
    return re.findall(r"Overfull.*|Missing character.*|\S+pk>|.*undefined.*|.*multiply.*", log)


def test_the_catalogue_builds_with_nothing_off_the_page(pdflatex, catalogue_report):
    assert faults(build_pdf((catalogue_report / "report.tex").read_text()).log) == []


def test_users_text_stays_text(pdflatex, awkward_report):
    source = (awkward_report / "report.tex").read_text()
    assert source.isascii()
    assert not re.search(r"\\(input|write)|\^\^", source)
    assert source.count(r"\end{document}") == 1
    assert faults(build_pdf(source).log) == []


def test_the_same_run_gives_the_same_pdf_and_leaves_nothing_behind(pdflatex, mixed_run, tmp_path):
    first = write_report(mixed_run, tmp_path, pdf=True)[-1].read_bytes()
    assert write_report(mixed_run, tmp_path, pdf=True)[-1].read_bytes() == first
    assert first.startswith(b"%PDF")
    assert sorted(p.name for p in tmp_path.iterdir()) == ["index.html", "report.pdf", "report.tex"]


def test_tex_reads_no_outside_file_and_has_no_shell(pdflatex, tmp_path):
    (tmp_path / "private.tex").write_text("words")
    document = r"\documentclass{article}\begin{document}%s\end{document}"
    with pytest.raises(PdfError, match="private"):
        build_pdf(document % rf"\input{{{tmp_path / 'private.tex'}}}")
    assert "shell 0" in build_pdf(document % r"x\typeout{shell \the\pdfshellescape}").log


def test_without_tex_the_rest_is_written(mixed_run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PdfError, match="texlive-latex-extra"):
        write_report(mixed_run, tmp_path, pdf=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["index.html", "report.tex"]
