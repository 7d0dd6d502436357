"""Noncommutative completion (Buchberger's algorithm on words), keeping a certificate."""

from __future__ import annotations

import heapq
from bisect import insort
from collections.abc import Callable, Iterator

from derive.prove.errors import Unsupported
from derive.prove.kernel import Certificate, Line, Multiple, Words
from derive.prove.ratios import Scalar

LONGEST_OVERLAP = 24
WORK_LIMIT = 400_000  # terms handled in one attempt at a proof


def order(word: str) -> tuple[int, str]:
    """Degree first, then the later letter."""
    return len(word), word


class Completion:
    """Rewriting rules, each turning its largest word into smaller ones."""

    def __init__(self, may_divide: Callable[[Scalar], bool]) -> None:
        self.may_divide = may_divide
        self.lines: list[Line] = []
        self.rules: dict[str, int] = {}  # leading word -> its line, which is monic
        self.version = 0
        self.work = 0
        self._pairs: list[tuple[int, int, str, str, int]] = []
        self._conclusions: list[int] = []

    @property
    def finished(self) -> bool:
        return not self._pairs

    def add_premise(self, polynomial: Words) -> int:
        self.lines.append(Line(polynomial))
        number = len(self.lines) - 1
        self._adopt([(1, "", number, "")])
        return number

    def complete(self, work: int) -> None:
        """Resolve overlaps, shortest first, until none is left or `work` more has been done."""
        stop = self.work + work
        while self._pairs and self.work < stop:
            _, _, first, second, shared = heapq.heappop(self._pairs)
            if first in self.rules and second in self.rules:
                after, before = second[shared:], first[:-shared]
                self._adopt(
                    [(1, "", self.rules[first], after), (-1, before, self.rules[second], "")]
                )

    def normal_form(self, polynomial: Words) -> Words:
        """The remainder. That the difference vanishes becomes a conclusion of the certificate."""
        remainder, multiples = self._reduce(polynomial)
        if multiples:
            difference = dict(polynomial)
            for word, value in remainder.items():
                difference[word] = difference.get(word, 0) - value
            self.lines.append(Line({w: v for w, v in difference.items() if v}, tuple(multiples)))
            self._conclusions.append(len(self.lines) - 1)
        return remainder

    def certificate(self) -> Certificate:
        """The conclusions, with just the lines that they rest on."""
        needed: dict[int, Line] = {}
        stack = list(self._conclusions)
        while stack:
            number = stack.pop()
            if number not in needed:
                needed[number] = self.lines[number]
                stack.extend(multiple[2] for multiple in needed[number].multiples or ())
        return Certificate(needed, [self.lines[number].polynomial for number in self._conclusions])

    def _reduce(self, polynomial: Words) -> tuple[Words, list[Multiple]]:
        pending = dict(polynomial)
        queue = sorted(map(order, pending))
        remainder: Words = {}
        multiples: list[Multiple] = []
        while queue:
            word = queue.pop()[1]
            if not (value := pending.pop(word)):
                continue
            lead = next((lead for lead in self.rules if lead in word), None)
            if lead is None:
                remainder[word] = value
                continue
            left, _, right = word.partition(lead)
            multiples.append((value, left, self.rules[lead], right))
            rule = self.lines[self.rules[lead]].polynomial
            self._spend(len(rule))
            for tail, coefficient in rule.items():
                if tail != lead:
                    smaller = left + tail + right
                    if smaller not in pending:
                        insort(queue, order(smaller))
                    pending[smaller] = pending.get(smaller, 0) - value * coefficient
        return remainder, multiples

    def _spend(self, work: int) -> None:
        self.work += work
        if self.work > WORK_LIMIT:
            raise Unsupported("the search grew too large")

    def _adopt(self, multiples: list[Multiple]) -> None:
        """Make a rule of a consequence, and rework the rules that it simplifies."""
        queue = [multiples]
        while queue:
            origin = queue.pop()
            total: Words = {}
            for coefficient, left, number, right in origin:
                for word, value in self.lines[number].polynomial.items():
                    whole = left + word + right
                    total[whole] = total.get(whole, 0) + coefficient * value
            self._spend(len(total))
            remainder, used = self._reduce(total)
            lead = max(remainder, key=order, default="")
            # A multiple of the identity says something about scalars alone, and makes no rule.
            if not lead or not self.may_divide(remainder[lead]):
                continue
            scale = 1 / remainder[lead]
            steps = [(c * scale, *place) for c, *place in origin]
            steps += [(-c * scale, *place) for c, *place in used]
            monic = {word: value * scale for word, value in remainder.items()}
            self.lines.append(Line(monic, tuple(steps)))  # type: ignore[arg-type]
            for old in [old for old in self.rules if lead in old]:
                queue.append([(1, "", self.rules.pop(old), "")])
            self.rules[lead] = len(self.lines) - 1
            self.version += 1
            self._spend(len(self.rules) // 4)
            for first, second, shared in self._overlaps(lead):
                length = len(first) + len(second) - shared
                if length <= LONGEST_OVERLAP:
                    heapq.heappush(self._pairs, (length, self.version, first, second, shared))

    def _overlaps(self, lead: str) -> Iterator[tuple[str, str, int]]:
        for other in self.rules:
            for shared in range(1, min(len(lead), len(other))):
                if lead.endswith(other[:shared]):
                    yield lead, other, shared
                if other != lead and other.endswith(lead[:shared]):
                    yield other, lead, shared
