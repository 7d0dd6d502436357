"""A run in the terminal, told the way a compiler tells of errors."""

from __future__ import annotations

import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, TYPE_CHECKING, Protocol

from rich.console import Console
from rich.text import Text

from derive.report.prose import counted
from derive.report.terminal_findings import Finding, findings, grounds
from derive.report.terminal_text import harmless, plain, unicode_math
from derive.verdicts.results import SHOWN_AS, ClaimResult, Run, StepResult

if TYPE_CHECKING:
    from derive.language.claims import Claim

STYLES = {"PASS": "bold green", "FAIL": "bold red", "SKIP": "bold yellow"}
_LABEL_WIDTH = 16
_LONGEST_SOURCE_LINE = 300
_LABEL_STYLES = {"did you mean": "bold cyan"}
_WRAPPED = ("why", "note", "proof", "checked", "comparing")


class SourceFile(Protocol):
    def line(self, number: int) -> str: ...

    def place(self, number: int) -> str: ...


Sources = Mapping[str, SourceFile]


class _Console(Console):
    def on_broken_pipe(self) -> None:
        _discard(self.file)


def _discard(stream: IO[str]) -> None:
    """The reader has left, as `head` does. That must change neither files nor the exit status."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def open_console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_verbatim(text: str, *, stderr: bool = False) -> None:
    """Output for another program, which no console may restyle."""
    stream = sys.stderr if stderr else sys.stdout
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        _discard(stream)


def line(*pieces: str | tuple[str, str]) -> Text:
    """One line from plain and styled pieces. All that people read is built here, harmless."""
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    return Text.assemble(*((harmless(text), style) for text, style in styled))


def print_lines(console: Console, lines: Iterable[Text]) -> None:
    console.print(Text("\n").join(lines))


def paragraph(text: str, width: int, indent: str = "") -> Iterator[Text]:
    return (line(indent + part) for part in _wrapped(text, width - len(indent)))


def _wrapped(text: str, width: int) -> list[str]:
    """Lines that never break inside `code`, which is there to be pasted."""
    glued = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\N{NO-BREAK SPACE}"), text)
    parts = textwrap.wrap(glued, max(width, 30), break_long_words=False, break_on_hyphens=False)
    return [part.replace("\N{NO-BREAK SPACE}", " ") for part in parts]


def place(sources: Sources, file: str | None, number: int | None) -> str:
    if file is None or number is None:
        return file or ""
    return sources[file].place(number) if file in sources else f"{file}:{number}"


def print_run(console: Console, run: Run, sources: Sources, *, verbose: bool = False) -> None:
    """A line for each claim, then what needs attention, so that it is what stays on the screen."""
    watched = console.is_terminal or console.is_jupyter
    width = min(console.width, 100) if watched else sys.maxsize  # whole lines to grep
    printer = _Printer(sources, width, verbose)
    print_lines(console, printer.run(run))


class _Printer:
    def __init__(self, sources: Sources, width: int, verbose: bool) -> None:
        self.sources, self.width, self.verbose = sources, width, verbose

    def run(self, run: Run) -> Iterator[Text]:
        for note in run.notes:
            yield line((plain(note), "dim"))
        column = min(max((len(result.claim.id) for result in run.results), default=0), 40)
        for result in run.results:
            yield from self.claim(result, column)
        troubled = [(result, step) for result in run.results for step in _troubled(result)]
        for result, step in sorted(troubled, key=lambda pair: pair[1].verdict == "refuted"):
            yield line()
            yield from self.diagnostic(result, step)
        if run.results or run.notes:
            yield line()
        yield from self.summary(run)

    def claim(self, result: ClaimResult, column: int) -> Iterator[Text]:
        claim, shown = result.claim, SHOWN_AS[result.verdict]
        remark = place(self.sources, claim.file, claim.line) or plain(claim.title)
        if claim.mistake:
            shown = "FAIL" if result.failed() else "PASS"
            expected = "which should be refuted" if result.failed() else "as expected"
            remark = f"a published mistake, {expected}"
        start = (shown, STYLES[shown]), f"  {result.verdict:<9}  "
        if remark in ("", claim.id):
            yield line(*start, claim.id)
        else:
            yield line(*start, claim.id.ljust(column), (f"  {remark}", "dim"))
        if self.verbose:
            yield from self.every_step(result)
        elif claim.file and result.passed:
            yield from self.labelled(self.qualifications(result))

    def qualifications(self, result: ClaimResult) -> Iterator[Finding]:
        """What a pass rests on, each thing once however many steps share it."""
        merged: dict[str, dict[str, None]] = {}
        for step in result.steps:
            for label, lines in (*self.assumptions(result.claim, step), *findings(step)):
                merged.setdefault(label, {}).update(dict.fromkeys(lines))
        return ((label, list(lines)) for label, lines in merged.items())

    def every_step(self, result: ClaimResult) -> Iterator[Text]:
        for number, step in enumerate(result.steps, 1):
            yield line(f"      step {number}: {step.verdict}")
            yield from self.labelled((*self.statement(result.claim, step), *grounds(step)))
            if step not in _troubled(result):
                yield from self.labelled(findings(step))

    def diagnostic(self, result: ClaimResult, step: StepResult) -> Iterator[Text]:
        claim, number = result.claim, step.step.line or result.claim.line
        where = place(self.sources, claim.file, number)
        verdict = "contradiction" if step.contradiction else step.verdict
        style = STYLES["FAIL" if step.contradiction else SHOWN_AS[step.verdict]]
        name = _step_name(result, step)
        yield line((where and f"{where}: ", "bold"), (verdict, style), name and f": {name}")
        if number and claim.file and claim.file in self.sources:
            source = self.sources[claim.file].line(number).strip().expandtabs(1)
            cut = source[:_LONGEST_SOURCE_LINE] + "…" * (len(source) > _LONGEST_SOURCE_LINE)
            yield line((f"{number:>{_LABEL_WIDTH - 1}} | ", "blue"), cut)
        yield from self.labelled((*self.statement(claim, step), *findings(step)))

    def statement(self, claim: Claim, step: StepResult) -> Iterator[Finding]:
        if step.step.relation is not None:
            yield "read as", [unicode_math(str(step.step.relation))]
        yield from self.assumptions(claim, step)

    def assumptions(self, claim: Claim, step: StepResult) -> Iterator[Finding]:
        assumed = []
        for assumption in step.assumptions:
            where = place(self.sources, assumption.file or claim.file, assumption.line)
            assumed.append(unicode_math(str(assumption.relation)) + (where and f"    ({where})"))
        if assumed:
            yield "assuming", assumed

    def labelled(self, found: Iterable[Finding]) -> Iterator[Text]:
        for label, lines in found:
            if label in _WRAPPED:
                width = self.width - _LABEL_WIDTH - 2
                lines = [part for text in lines for part in _wrapped(text, width)]
            style = _LABEL_STYLES.get(label, "dim")
            for i, text in enumerate(lines):
                heading = "" if i else label + ":"
                yield line((f"{heading:>{_LABEL_WIDTH + 1}} ", style), text)

    def summary(self, run: Run) -> Iterator[Text]:
        if run.results:
            failures = sum(result.failed(run.strict) for result in run.results)
            outcome = (f"{failures:,} failed.", STYLES["FAIL"]) if failures else "None failed."
            yield line(f"{counted(len(run.results), 'claim')}: {_tally(run)}. ", outcome)
        if run.exit_status == 3:
            yield line(("THE VERIFIER CONTRADICTED ITSELF: see above.", STYLES["FAIL"]))
        elif run.judged_nothing:
            yield line(("NOTHING WAS CHECKED.", STYLES["SKIP"]))
            yield from paragraph(_advice(run), self.width)


def _step_name(result: ClaimResult, step: StepResult) -> str:
    """Without an id that only repeats the place."""
    claim = result.claim
    parts = [] if claim.file and claim.id.startswith(f"{claim.file}:") else [claim.id]
    if len(result.steps) > 1:
        parts += [f"step {i}" for i, other in enumerate(result.steps, 1) if other is step]
    return ", ".join(parts)


def _troubled(result: ClaimResult) -> list[StepResult]:
    if result.claim.mistake and not result.failed():
        return []
    return [step for step in result.steps if not step.passed]


def _tally(run: Run) -> str:
    expected = sum(bool(r.claim.mistake) and r.verdict == "refuted" for r in run.results)
    counts = run.counts
    counts["refuted"] -= expected
    parts = [f"{number:,} {verdict}" for verdict, number in counts.items() if number]
    if expected:
        parts.append(f"{counted(expected, 'published mistake')} refuted as expected")
    return ", ".join(parts)


def _advice(run: Run) -> str:
    if not run.results:
        return (
            "No claim was found. In a document, a claim is display mathematics with a relation, "
            r"such as $$ (AB)^\top = B^\top A^\top $$: inline mathematics and definitions are not "
            "checked. In a Python file, it is a Lemma(...)."
        )
    if any(step.step.problem for result in run.results for step in result.steps):
        return (
            "Each step above says what it lacks. If that is declarations, `derive declare FILE` "
            "proposes the lines to paste in."
        )
    return "Each step above says why it could not be judged."
