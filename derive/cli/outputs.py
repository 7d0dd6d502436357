"""Where the results of `verify` and `check` go."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from derive.cli.common import Refusal, complain

if TYPE_CHECKING:
    from derive.report.terminal import Sources
    from derive.verdicts.results import Run

Report = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write index.html and report.tex there.")
]
Pdf = Annotated[bool, typer.Option("--pdf", help="Also build the report's PDF.")]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="The report's title.")]
Templates = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Templates that override the report's own.")
]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML there.")]
Github = Annotated[bool, typer.Option("--github", help="Annotate lines in GitHub Actions.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", "-v", help="Show how each step was read, and its evidence.")
]


@dataclass(frozen=True)
class Outputs:
    json: bool
    verbose: bool
    report: Path | None
    pdf: bool
    title: str | None
    templates: Path | None
    junit: Path | None
    github: bool

    def __post_init__(self) -> None:
        """Refuse now what would otherwise fail after the whole run."""
        for name in ("pdf", "title", "templates"):
            if getattr(self, name) and not self.report:
                raise Refusal(f"--{name} is for the report: add --report DIR")
        if self.templates and not self.templates.is_dir():
            raise Refusal(f"{self.templates}: no such folder of templates")
        if self.report and self.report.is_file():
            raise Refusal(f"{self.report}: --report takes a folder, and this is a file")
        if self.junit and self.junit.suffix.lower() != ".xml":
            # `--junit notes.tex`, with the file's name forgotten, must not overwrite the notes.
            raise Refusal(f"{self.junit}: --junit takes a file whose name ends in .xml")

    def write(self, run: Run, sources: Sources) -> None:
        from derive.report import machine

        if self.json:
            print(machine.run_json(run), flush=True)
        if not self.json or run.judged_nothing or run.exit_status == 3:
            self._print(run, sources)
        if self.github:
            for annotation in machine.github_annotations(run):
                print(annotation, file=sys.stderr if self.json else sys.stdout)
        if self.junit:
            _write_file(self.junit, machine.junit_xml(run))
        if self.report:
            self._write_report(run, self.report)

    def _print(self, run: Run, sources: Sources) -> None:
        from derive.report.terminal import open_console, print_run

        print_run(open_console(stderr=self.json), run, sources, verbose=self.verbose)

    def _write_report(self, run: Run, folder: Path) -> None:
        from derive import report
        from derive.report.terminal import line, open_console

        try:
            written = report.write_report(
                run, folder, title=self.title, templates=self.templates, pdf=self.pdf
            )
        except report.PdfError as error:
            complain(str(error), "warning")
        except report.ReportError as error:
            raise Refusal(str(error)) from None
        else:
            shown = (path for path in written if path.parent == folder)
            open_console(stderr=self.json).print(line(f"Wrote {', '.join(map(str, shown))}"))


def _write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise Refusal(f"{path}: cannot be written: {error.strerror}") from None
