"""The search for a counterexample: which trials to run, and what their findings add up to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from zlib import crc32

import numpy as np
from flint import fmpq

from derive.language import probability as p
from derive.language.algebra import Member
from derive.language.calculus import Limit
from derive.language.goals import Goal
from derive.language.node import Node
from derive.language.symbols import Variable
from derive.language.traverse import walk
from derive.numeric.draws import Scale
from derive.numeric.evidence import METHODS, Evidence, Series
from derive.numeric.point import Point, Sizes
from derive.numeric.sampler import Sampler
from derive.numeric.stochastic import hypotheses
from derive.numeric.stochastic.averages import moved_by_calculus
from derive.numeric.stochastic.climbing import climbed
from derive.numeric.stochastic.comparison import BLUNT, Finding, Question, compare
from derive.numeric.stochastic.figures import figure
from derive.numeric.stochastic.frames import Meter, holds_any
from derive.numeric.stochastic.limits import compare_in_the_limit
from derive.numeric.stochastic.questions import is_about_laws, questions, second_value
from derive.numeric.stochastic.samples import judge_by_sampling
from derive.numeric.stochastic.trials import FINITE_STYLES, Trial, choose_recipe
from derive.numeric.stochastic.witness import describe
from derive.numeric.values import matrix


@dataclass(frozen=True)
class Effort:
    largest: int  # size of a matrix
    trials: int  # at most
    work: int  # after which no more trials are begun, once each size has had its turn
    levels: int  # of refinement spent on sharpening an agreement
    draws: int  # in a goodness-of-fit test
    climbs: int  # starts of the search towards a violation


EFFORTS = {
    "confirm": Effort(3, 6, 1_500_000, 1, 1500, 0),
    "quick": Effort(3, 12, 3_000_000, 1, 1500, 2),
    "full": Effort(4, 30, 9_000_000, 2, 6000, 3),
}
_STYLES = ("points", "mixture", "extreme", "skewed", "pair", "outlier", "bell", "simple", "heavy")
_SCALES: tuple[Scale, ...] = ("small", "moderate", "wide", "special", "moderate")
_SAMPLE_SIZES = (6, 2, 24, 3, 1, 10)


@dataclass(frozen=True)
class Result:
    trial: Trial
    asked: Question | None  # None for a goodness-of-fit test
    finding: Finding


class Search:
    def __init__(self, goal: Goal, seed: int, effort: str) -> None:
        self.goal, self.effort, self.screening = goal, EFFORTS[effort], effort == "quick"
        self.sampler, self.meter = Sampler(goal, seed), Meter()
        self.rng = np.random.default_rng([abs(seed), crc32(goal.fingerprint.encode())])
        self.questions = questions(goal.relation)
        roots = (goal.relation, *goal.hypotheses)
        nodes = list(walk(*roots))
        self.laws = [node for node in nodes if isinstance(node, p.AnyLaw | p.SubGaussian)]
        self.has_samples = any(
            isinstance(n, Member) and isinstance(n.family, p.Random) for n in nodes
        )
        self.has_limit = holds_any(goal.relation, Limit)
        self.moved = moved_by_calculus(*roots)
        self.results: list[Result] = []
        self.figures: dict[str, Series] = {}
        self.fits = 0  # goodness-of-fit tests run

    def run(self) -> Evidence:
        for sizes, scale, style, needed in self._plan():
            if self._spent(3 if needed else 1) and (self._held() or self._spent(6)):
                continue
            trial = self._trial(sizes, scale, style)
            if trial is not None and (failure := self._examine(trial)):
                return self._refuted(failure)
        for trial in self._climbs():
            found = compare(self.questions[0], trial, self.meter)
            if found.status == "fails":
                return self._refuted(Result(trial, self.questions[0], found))
            if found.status == "holds":
                self.results.append(Result(trial, self.questions[0], found))
        return self._summary()

    def _spent(self, budgets: float) -> bool:
        return self.meter.work > budgets * self.effort.work

    def _held(self) -> list[Result]:
        return [result for result in self.results if result.finding.status == "holds"]

    def _plan(self) -> Iterator[tuple[Sizes, Scale, str, bool]]:
        """Each choice of sizes once, then the smaller ones at other scales and with other laws."""
        every = self.sampler.sizes(self.effort.largest, 1 + (len(self.sampler.dimensions) > 2))
        if not every:
            return
        # Unequal sizes show more than equal ones, so they go first and survive a short budget.
        first = sorted(every, key=lambda s: (max(s.values(), default=1), -len(set(s.values()))))
        if self.effort.trials < 10 and len(first) > 4:
            first = [
                first[0],
                first[1],
                first[2],
                next(s for s in first if _top(s) == _top(first[-1])),
            ]
        first = first[:1] * bool(self.laws) + first
        styles = cycle(_STYLES)
        for sizes in first:
            yield sizes, "moderate", next(styles), True
        small = [sizes for sizes in every if _top(sizes) <= max(2, _top(every[0]))]
        counts = [d for d in self.sampler.dimensions if d not in self.sampler.shape_dimensions]
        later = zip(cycle([every[0], *small]), cycle(_SCALES), cycle(_SAMPLE_SIZES), strict=False)
        for turn, (sizes, scale, count) in enumerate(islice(later, 4 * self.effort.trials)):
            if len(first) + turn >= self.effort.trials and len(self._held()) >= 3:
                return
            grown = sizes | dict.fromkeys(counts[turn % 2 :: 2] or counts, count)
            style = "constant" if turn == 9 else next(styles)
            yield grown if self.sampler.allows(grown) else sizes, scale, style, False

    def _trial(self, sizes: Sizes, scale: Scale, style: str) -> Trial | None:
        many = self.has_limit or (self.has_samples and _top(sizes) > 2) or _top(sizes) > 3
        if style not in FINITE_STYLES and many:  # only a finite law can be summed there
            style = "points"
        if self.has_limit:  # rare values would put the limit out of reach
            style = "points" if style == "outlier" else "simple" if style == "simple" else "pair"
        for _ in range(5 if self.sampler.deferred else 1):
            point = self.sampler.draw(sizes, scale)
            self.meter.work += 40_000
            trial = point and self._completed(point, style)
            if trial:
                return trial
        return None

    def _completed(self, point: Point, style: str) -> Trial | None:
        recipes = {
            law: choose_recipe(law, style, point.size(getattr(law, "rows", 1)), self.rng)
            for law in self.laws
        }
        trial = Trial(point, int(self.rng.integers(1 << 62)), recipes, {}, self.moved)  # type: ignore[arg-type]
        if self.goal.relation.symbol == "propto":
            other = self.sampler.draw(point.sizes, "moderate")
            variable = self.goal.relation.parameter
            if other is None or variable not in other.values:
                return None
            value = Trial(other, 0).value(variable)
            frame = hypotheses.batch_frame(trial.changed({variable: value}), self.meter)
            if not hypotheses.admissible(frame, self.goal.hypotheses).all():
                return None
            trial = trial.changed({second_value(self.goal.relation): value})
        return self._meeting_hypotheses(trial)

    def _meeting_hypotheses(self, trial: Trial) -> Trial | None:
        deferred = self.sampler.deferred
        others = [h for h in self.goal.hypotheses if h not in deferred]
        return hypotheses.met(trial, deferred, others, self.meter)

    def _ask(self, question: Question | None, trial: Trial) -> Finding:
        series = None
        if question is None:
            found, series = judge_by_sampling(
                self.goal.relation, trial, self.meter, self.effort.draws
            )
        elif self.has_limit:
            found, series = compare_in_the_limit(question, trial, self.meter)
        else:
            levels = 1 if question.optional or self._spent(0.5) else self.effort.levels
            found = compare(question, trial, self.meter, levels)
        if series is not None:
            self.figures.setdefault(series.kind, series)
        return found if self.sampler.meets(trial.point) else Finding("undefined")

    def _examine(self, trial: Trial) -> Result | None:
        """Asks every question in the trial, and returns the first failure."""
        asked: list[Question | None] = [
            q
            for q in self.questions
            if not (q.optional and self._spent(0.5 if self.fits > 1 else 2))
        ]
        relation = self.goal.relation
        sampled = is_about_laws(relation) or relation.symbol == "independent"
        if sampled and not self.has_limit and (self.fits < 2 or not self._spent(0.7)):
            asked.append(None)
            self.fits += 1
        for question in asked:
            result = Result(trial, question, self._ask(question, trial))
            if result.finding.status == "fails":
                return result
            self.results.append(result)
        return None

    def _climbs(self) -> Iterator[Trial]:
        """From the tightest trials, and from the tightest that is not already an equality."""
        held = [r for r in self._held() if r.finding.slack is not None and not self.has_limit]
        held.sort(key=lambda r: (r.finding.slack < 1e-9, r.finding.slack))  # type: ignore[operator]
        for result in held[: self.effort.climbs]:
            if not self._spent(4):
                rounds = 6 if self.screening else 10
                moved = climbed(
                    self.goal.relation, self.goal.hypotheses, result.trial, self.meter, rounds
                )
                checked = moved is not result.trial and self._meeting_hypotheses(moved)
                if checked:
                    yield checked

    def _refuted(self, failure: Result) -> Evidence:
        if not self.screening:
            failure = self._shrunk(failure)
        trial, asked = failure.trial, failure.asked
        roots = (self.goal.relation, *self.goal.hypotheses, *([asked.relation] if asked else []))
        self.results.append(replace(failure, finding=replace(failure.finding, status="holds")))
        found = self._evidence(self._held())
        example = describe(failure.finding, trial, *roots)
        return replace(
            found, outcome="fails", counterexample=example, sensitivity=None, tightness=None
        )

    def _shrunk(self, failure: Result) -> Result:
        """Smaller sizes and simple laws first, then entries of 0 and 1, then fewer digits."""
        budget = self.meter.work + self.effort.work

        def failing(trial: Trial | None) -> Result | None:
            if trial is None or self.meter.work > budget:
                return None
            found = self._ask(failure.asked, trial)
            return Result(trial, failure.asked, found) if found.status == "fails" else None

        sizes = failure.trial.point.sizes
        smaller = [
            s for s in self.sampler.sizes(_top(sizes), 3) if sum(s.values()) < sum(sizes.values())
        ]
        for chosen, style in (
            (s, style) for s in [*smaller[:6], sizes] for style in _SIMPLE_STYLES
        ):
            if self.meter.work <= budget and (
                found := failing(self._trial(chosen, "small", style))
            ):
                failure = found
                break
        for slot in list(failure.trial.point.values)[:8]:
            for trial in self._simplified(failure.trial, slot):
                if self.meter.work <= budget and (
                    found := failing(self._meeting_hypotheses(trial))
                ):
                    failure = found
                    break
        for digits in (1, 2, 3) if failure.trial.changes else ():
            trial = failure.trial
            tables = {
                law: recipe.table.round(digits)
                for law, recipe in trial.recipes.items()
                if isinstance(law, p.AnyLaw)
            }
            rounded = trial.changed({k: v.round(digits) for k, v in trial.changes.items()}, tables)  # type: ignore[arg-type]
            frame = hypotheses.batch_frame(rounded, self.meter)
            others = [h for h in self.goal.hypotheses if h not in self.sampler.deferred]
            if hypotheses.admissible(frame, others).all() and (
                found := failing(self._meeting_hypotheses(rounded))
            ):
                return found
        return failure

    def _simplified(self, trial: Trial, slot: Node) -> Iterator[Trial]:
        value = trial.point.values[slot]
        if trial.changes or not isinstance(slot, Variable):
            return
        rows, columns = trial.point.shape(slot)
        unit = (
            fmpq(1)
            if (rows, columns) == (1, 1)
            else matrix(rows, columns, [fmpq(int(x)) for x in np.eye(rows, columns).ravel()])
        )
        for simple in (unit * 0, unit):
            if simple == value:
                return
            if (point := self.sampler.settle(trial.point, {slot: simple})) is not None:
                yield replace(trial, point=point)

    def _evidence(self, held: list[Result]) -> Evidence:
        sizes = [result.trial.point.sizes for result in held]
        slacks = [r.finding.slack for r in held if r.finding.slack is not None]
        # Each question is as sharp as its best trial, at size 1 and beyond; the step as the worst.
        best: dict[object, float] = {}
        for result in held:
            if not (result.asked and result.asked.optional):
                key = (result.asked, self._beyond_scalars(result.trial))
                best[key] = min(best.get(key, BLUNT), result.finding.sensitivity)
        return Evidence(
            "holds",
            checks=tuple(method for method in METHODS if method in self.meter.methods)
            or ("float",),
            points=len({id(result.trial) for result in held}),
            sizes={d.name: (min(s[d] for s in sizes), max(s[d] for s in sizes)) for d in sizes[0]},
            samples=self.meter.samples,
            error=max(result.finding.error for result in held),
            sensitivity=max(best.values(), default=BLUNT),
            tightness=min(slacks, default=None),
        )

    def _beyond_scalars(self, trial: Trial) -> bool:
        return any(trial.point.sizes.get(d, 1) > 1 for d in self.sampler.shape_dimensions)

    def _summary(self) -> Evidence:
        held = [r for r in self._held() if not (r.asked and r.asked.optional)]
        if reason := self._doubt(held):
            witnessed = any(r.finding.status != "undefined" for r in self.results)
            found = self._evidence(held) if held else Evidence("unknown", witnessed=witnessed)
            return replace(found, outcome="unknown", reason=reason, sensitivity=None)
        if not (self.screening or self.figures or self.has_limit):
            trial = next(
                (r.trial for r in held[:2] if r.trial.recipes and r is held[-1]), held[0].trial
            )
            series = figure(self.goal.relation, self.goal.hypotheses, trial, Meter())
            self.figures = {series.kind: series} if series else {}
        return replace(self._evidence(self._held()), series=tuple(self.figures.values()))

    def _doubt(self, held: list[Result]) -> str:
        """Why the findings do not amount to a pass, if they do not."""
        counts = Counter(result.finding.status for result in self.results)
        if not self.results:
            return "no values or laws were found that meet the assumptions: check that they can hold together"
        if counts["suspect"]:
            gap = max(r.finding.error for r in self.results if r.finding.status == "suspect")
            return (
                f"the sides seem to differ (by about {gap:.1g} of their size), but not by enough "
                "beyond the numerical error to be sure: state a simpler special case"
            )
        tied = [r for r in self.results if r.finding.status == "tied"]
        if any(r.trial.point.scale != "wide" for r in tied):
            return (
                "the sides agree to within the numerical error at some point, so a strict relation "
                "cannot be confirmed: use a weak one, or assume what rules that point out"
            )
        if not held and not counts["blunt"]:
            return (
                "at every point tried a side is undefined, or has an integral or a mean that may "
                "not converge: narrow the assumptions"
            )
        unseen = [
            r for r in self.results if r.finding.status == "blunt" and self._beyond_scalars(r.trial)
        ]
        if not held or (
            unseen and self.effort.climbs and not any(self._beyond_scalars(r.trial) for r in held)
        ):
            where = " beyond size 1" if held else ""
            return (
                f"no numerical method was accurate enough{where} to show an error of {BLUNT:.0%}: "
                "split the step, or state it for fewer variables"
            )
        return ""


_SIMPLE_STYLES = ("simple", "extreme", "simple", "pair")


def _top(sizes: Sizes) -> int:
    return max(sizes.values(), default=1)
