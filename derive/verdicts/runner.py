"""Judging many claims: first every step, then the ends of chains and the repairs."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from derive.language.claims import Assumption, Claim, Step
from derive.verdicts.chains import doubtful_chains, find_narrowing, narrowed
from derive.verdicts.goals import DETACHED, modules_needed
from derive.verdicts.repairs import Repair, find_repair
from derive.verdicts.results import ClaimResult, StepResult
from derive.verdicts.steps import judge_step
from derive.verdicts.tasks import Executor, Lost, Task

if TYPE_CHECKING:
    from derive.verdicts.workers import Pace

Memory = dict[Hashable, ClaimResult]


def run_claims(
    claims: Sequence[Claim],
    *,
    seed: int = 0,
    pace: Pace | None = None,
    memory: Memory | None = None,
) -> tuple[ClaimResult, ...]:
    """Judge claims in worker processes, with a time limit on each step.

    A `memory` carries results from one call to the next: a claim that has only moved is not
    judged again.
    """
    from derive.verdicts.workers import Pace, Workers

    memory = {} if memory is None else memory
    keys = [(seed, _content(claim)) for claim in claims]
    fresh = {key: claim for key, claim in zip(keys, claims, strict=True) if key not in memory}
    subjects = list(fresh.values())
    with Workers(subjects, pace or Pace(), modules_needed(subjects)) as workers:
        memory.update(zip(fresh, judge_claims(subjects, workers, seed), strict=True))
    for stale in memory.keys() - set(keys):
        del memory[stale]
    return tuple(_attached(c, memory[key].steps) for c, key in zip(claims, keys, strict=True))


def judge_claims(claims: Sequence[Claim], executor: Executor, seed: int) -> list[ClaimResult]:
    """`executor` holds `claims` as its subjects."""
    tasks = [
        Task(judge_step, subject, (position, seed))
        for subject, claim in enumerate(claims)
        for position in range(len(claim.steps))
    ]
    results: list[list[StepResult]] = [[] for _ in claims]
    for task, found in zip(tasks, executor.perform(tasks), strict=True):
        lost = isinstance(found, Lost)
        results[task.subject].append(
            StepResult(DETACHED, "unchecked", found.reason) if lost else found
        )
    # These are tasks of their own so that a repair which runs out of time loses no refutation.
    tasks = [
        task for i, claim in enumerate(claims) for task in _sequels(i, claim, results[i], seed)
    ]
    for task, found in zip(tasks, executor.perform(tasks), strict=True):
        _record(task, found, results[task.subject])
    return [_attached(claim, steps) for claim, steps in zip(claims, results, strict=True)]


def _sequels(subject: int, claim: Claim, results: list[StepResult], seed: int) -> Iterator[Task]:
    for positions in doubtful_chains(claim, results):
        yield Task(find_narrowing, subject, (positions, results, seed))
    for position, result in enumerate(results):
        # A published mistake already links to its correction.
        if result.verdict == "refuted" and not claim.mistake:
            yield Task(find_repair, subject, (position, results, seed))


def _record(task: Task, found: Any, results: list[StepResult]) -> None:
    place = task.arguments[0]
    if isinstance(found, Repair):
        results[place] = replace(results[place], suggestions=(found.latex,), mended=found.side)
    elif isinstance(found, str):
        results[place] = replace(results[place], notes=(*results[place].notes, found))
    elif isinstance(found, int):
        results[found] = narrowed(results[found])
    elif isinstance(found, Lost) and task.function is find_narrowing:
        reason = f"the chain could not be checked from end to end, as {found.reason}"
        results[place[-1]] = replace(results[place[-1]], verdict="unchecked", reason=reason)


def _attached(claim: Claim, results: Sequence[StepResult]) -> ClaimResult:
    """The results with this claim's own steps and assumptions, and so with their lines."""
    own = {assumption.relation: assumption for assumption in claim.assumptions}
    steps = (
        replace(
            result, step=step, assumptions=tuple(own.get(a.relation, a) for a in result.assumptions)
        )
        for step, result in zip(claim.steps, results, strict=True)
    )
    return ClaimResult(claim, tuple(steps))


def _content(claim: Claim) -> Hashable:
    """All of a claim that bears on its verdicts, without its name and place."""

    def relations(assumptions: Sequence[Assumption]) -> Hashable:
        return tuple(assumption.relation for assumption in assumptions)

    def content(step: Step) -> Hashable:
        readings = tuple(
            (r.relation, r.effect, r.note, relations(r.assumptions)) for r in step.readings
        )
        cited = tuple((id(citation.claim), citation.instance) for citation in step.citations)
        return step.relation, step.continues, step.problem, step.doubt, readings, cited

    steps = tuple(map(content, claim.steps))
    return steps, relations(claim.assumptions), bool(claim.checked_part), bool(claim.mistake)
