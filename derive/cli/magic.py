"""The `%%derive` cell magic, which `%load_ext derive` registers."""

from __future__ import annotations

from typing import Any

from derive import read
from derive.cli.inputs import Inputs
from derive.report.terminal import open_console, print_run
from derive.verdicts import verify
from derive.verdicts.notebook import markdown
from derive.verdicts.results import Run


class CellChecker:
    """Checks cells of Markdown. Declarations last from one cell to the next."""

    def __init__(self) -> None:
        self._scope: Any = None

    def check(self, options: str, cell: str) -> None:
        """Check the mathematics in this Markdown cell. `%%derive reset` forgets earlier cells."""
        from IPython.core.error import UsageError
        from IPython.display import Markdown, display

        if options.strip() not in ("", "reset"):
            raise UsageError("%%derive takes only `reset`: the Markdown goes on the lines below")
        try:
            document = read.read_text(cell, "cell.md", None if options.strip() else self._scope)
        except read.ReadError as error:
            raise UsageError(str(error)) from None
        self._scope = document.scope
        inputs = Inputs()
        inputs.add_document(document)
        run = Run(tuple(map(verify, inputs.claims)), notes=tuple(inputs.notes))
        console = open_console()
        if console.is_jupyter and run.results:
            notes = (Markdown(markdown(note)) for note in run.notes)  # type: ignore[no-untyped-call]
            display(*notes, *run.results)  # type: ignore[no-untyped-call]
        else:
            print_run(console, run, inputs.sources)


def register(shell: Any) -> None:
    shell.register_magic_function(CellChecker().check, "cell", "derive")
