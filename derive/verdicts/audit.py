"""The audit: mistakes planted in true claims, to see whether the judges catch them."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Literal, cast

from derive import prove
from derive.language.claims import Claim
from derive.language.goals import Goal
from derive.verdicts.goals import judge_goal, modules_needed, search
from derive.verdicts.mutations import Mutation, mutations, weakens
from derive.verdicts.tasks import Lost, Task
from derive.verdicts.workers import Pace, Workers

MUTANTS_PER_CLAIM = 14

# `weaker` and `undefined` edits turn out to be no mistakes, and do not count as planted.
Fate = Literal["refuted", "equivalent", "survived", "false proof", "weaker", "undefined"]
PLANTED: tuple[Fate, ...] = ("refuted", "equivalent", "survived", "false proof")


@dataclass(frozen=True)
class Mutant:
    claim: Claim
    position: int  # of the edited step
    mutation: Mutation

    @property
    def goal(self) -> Goal:
        citations = self.claim.steps[self.position].citations
        return cast(Goal, self.mutation.goal(self.claim.assumptions, citations))


@dataclass(frozen=True)
class Trial:
    mutant: Mutant
    fate: Fate
    reason: str = ""  # why a survivor was not judged, or the prover did not finish


@dataclass(frozen=True)
class Audit:
    trials: tuple[Trial, ...]
    untested: tuple[Claim, ...]  # all their mutants were tried, and none was refuted
    seed: int

    @property
    def counts(self) -> Counter[Fate]:
        return Counter(trial.fate for trial in self.trials)

    @property
    def planted(self) -> int:
        return sum(self.counts[fate] for fate in PLANTED)

    @property
    def exit_status(self) -> int:
        """A false proof is the verifier contradicting itself."""
        return 3 if self.counts["false proof"] else int(bool(self.untested))


def plant(claim: Claim, seed: int) -> Iterator[Mutant]:
    """A claim's mutants in a seeded order that takes its steps in turn."""

    def of_step(position: int) -> Iterator[Mutant]:
        if (relation := claim.steps[position].relation) is not None:
            for mutation in mutations(relation, claim.assumptions, seed=seed):
                yield Mutant(claim, position, mutation)

    turns = zip_longest(*map(of_step, range(len(claim.steps))))
    return (mutant for turn in turns for mutant in turn if mutant is not None)


def audit(
    claims: Sequence[Claim], *, seed: int = 0, sample: int | None = None, pace: Pace | None = None
) -> Audit:
    """Audit the claims that are meant to be true: all their mutants, or a `sample` of them."""
    true = [claim for claim in claims if not claim.mistake]
    planted = [list(islice(plant(claim, seed), _quota(claim))) for claim in true]
    mutants = [mutant for group in planted for mutant in group]
    if sample is not None and sample < len(mutants):
        chosen = random.Random(seed).sample(range(len(mutants)), sample)
        mutants = [mutants[i] for i in sorted(chosen)]
    trials = _try_all(mutants, seed, pace or Pace())
    tried = Counter(trial.mutant.claim.id for trial in trials)
    caught = {trial.mutant.claim.id for trial in trials if trial.fate in ("refuted", "false proof")}
    untested = (
        claim
        for claim, group in zip(true, planted, strict=True)
        if tried[claim.id] == len(group) and claim.id not in caught
    )
    return Audit(tuple(trials), tuple(untested), seed)


def _quota(claim: Claim) -> int:
    return max(MUTANTS_PER_CLAIM, 2 * len(claim.steps))


def _try_all(mutants: list[Mutant], seed: int, pace: Pace) -> list[Trial]:
    with Workers(mutants, pace, modules_needed([mutant.claim for mutant in mutants])) as workers:
        fates = workers.perform([Task(_fate, i, (seed,)) for i in range(len(mutants))])
        trials = [
            Trial(mutant, "survived", fate.reason)
            if isinstance(fate, Lost)
            else Trial(mutant, *fate)
            for mutant, fate in zip(mutants, fates, strict=True)
        ]
        refuted = [i for i, trial in enumerate(trials) if trial.fate == "refuted"]
        proofs = workers.perform([Task(_is_proved, i) for i in refuted])
    for i, proved in zip(refuted, proofs, strict=True):
        if isinstance(proved, Lost):
            trials[i] = Trial(mutants[i], "refuted", f"the prover did not finish: {proved.reason}")
        elif proved:
            trials[i] = Trial(mutants[i], "false proof")
    return trials


def _fate(mutant: Mutant, seed: int) -> tuple[Fate, str]:
    goal = mutant.goal
    if search(goal, seed, "quick").outcome == "fails":
        return "refuted", ""
    if weakens(mutant.mutation, mutant.claim.assumptions, seed):
        return "weaker", ""
    result = judge_goal(goal, seed)
    if result.contradiction:
        return "false proof", ""
    if result.verdict in ("refuted", "proved"):
        return "refuted" if result.verdict == "refuted" else "equivalent", ""
    if result.evidence and not result.evidence.witnessed:
        return "undefined", result.reason
    return "survived", result.reason


def _is_proved(mutant: Mutant) -> bool:
    return prove.prove(mutant.goal) is not None
