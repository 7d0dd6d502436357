"""The ways in which an evaluation ends without a value."""

from __future__ import annotations

from derive.language.node import Node


class Unsupported(Exception):
    """No point can be evaluated. The message gives the reason and the mend."""


class Skip(Exception):
    """This point says nothing about the claim; another may."""


class Undefined(Skip):
    """Outside the domain. `condition` is what would have to hold, with `@` for `subject`."""

    def __init__(self, condition: str = "", subject: Node | None = None) -> None:
        super().__init__(condition)
        self.condition, self.subject = condition, subject


class Imprecise(Skip):
    """A ball is too wide to tell which side of a boundary it is on. More bits may tell."""


class Unsettled(Skip):
    """A numerical method did not converge, or would cost too much. The message says which."""
