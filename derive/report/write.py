"""A run as `index.html`, `report.tex` and, if asked for, `report.pdf`."""

from __future__ import annotations

from pathlib import Path

from derive.report.contents import report_of
from derive.report.files import PAGES, PDF, write_files
from derive.report.pdf import build_pdf
from derive.report.rendering import render
from derive.verdicts.results import Run


def write_report(
    run: Run,
    directory: str | Path,
    *,
    title: str | None = None,
    templates: str | Path | None = None,
    pdf: bool = False,
) -> list[Path]:
    """Writes the report and returns its files. Those in `templates` replace the built-in ones.

    Raises ReportError if nothing was written, and PdfError if only the PDF is missing.
    """
    report = report_of(run, title)
    folders = () if templates is None else (Path(templates),)
    pages = {name: render(name, *folders, report=report) for name in PAGES}
    written = write_files(Path(directory), pages)
    if pdf:
        built = build_pdf(pages["report.tex"])
        written += write_files(Path(directory), {PDF: built.data})
    return written
