import contextlib
import csv
import io
from dataclasses import dataclass

import pytest

from derive import cli


@dataclass
class Outcome:
    status: int
    said: str


@pytest.fixture(scope="session")
def derive():
    """Runs a command in this process."""

    def run(*arguments):
        said = io.StringIO()
        with (
            contextlib.redirect_stdout(said),
            contextlib.redirect_stderr(said),
            pytest.raises(SystemExit) as stopped,
        ):
            cli.run([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, said.getvalue())

    return run


@pytest.fixture(scope="session")
def grade(derive):
    """Grades, and returns the rows of grades.csv by student."""

    def run(assignment, submissions, out, *options):
        outcome = derive("grade", assignment, submissions, "--out", out, *options)
        assert outcome.status == 0, outcome.said
        with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as table:
            return {row["student"]: row for row in csv.DictReader(table)}

    return run
