"""Why a teaching command stops."""

from derive.verdicts.results import Run


class TeachError(Exception):
    """The input cannot be used. The message names the place, the cause and the mend."""


class UnsoundAssignment(TeachError):
    """The instructor's own mathematics does not pass. `run` holds the claims at fault."""

    def __init__(self, message: str, run: Run) -> None:
        super().__init__(message)
        self.run = run
