"""The audit catches mistakes in the catalogue, and would catch a broken judge."""

import derive
import identities
from derive import Lemma, equal, exp, matrix, scalar
from derive.numeric.evidence import Evidence
from derive.prove.proof import Proof
from derive.verdicts.audit import audit
from derive.verdicts.workers import Pace

(n,) = derive.dimensions("n")
A, B, x = matrix("A", n, n), matrix("B", n, n), scalar("x")
INVERSE = Lemma("Inverse", equal((A * B).I, B.I * A.I))
ONE_WORKER = Pace(jobs=1)


def test_a_seeded_sample_of_the_catalogue():
    result = audit(identities.catalogue(), seed=0, sample=50, pace=ONE_WORKER)
    assert len(result.trials) == 50
    assert result.exit_status == 0
    assert result.counts["refuted"] >= 0.85 * result.planted


def test_a_prover_that_proves_anything_is_caught(monkeypatch):
    monkeypatch.setattr("derive.prove.prove", lambda goal: Proof("By fiat."))
    result = audit([INVERSE], pace=ONE_WORKER)
    assert result.counts["false proof"] == result.planted > 0
    assert result.exit_status == 3


def test_a_numeric_judge_that_passes_anything_is_caught(monkeypatch):
    monkeypatch.setattr("derive.numeric.check", lambda goal, seed, effort: Evidence("holds"))
    result = audit([INVERSE], pace=ONE_WORKER)
    assert result.counts["survived"] == result.planted > 0
    assert result.untested == (INVERSE,) and result.exit_status == 1


def test_a_looser_inequality_is_not_counted():
    result = audit([Lemma("Tangent", exp(x) >= 1 + x)], pace=ONE_WORKER)
    assert result.counts["weaker"] and result.counts["refuted"]
    assert result.planted == len(result.trials) - result.counts["weaker"]


def test_an_edit_that_changes_nothing_is_proved_equivalent(monkeypatch):
    monkeypatch.setattr("derive.verdicts.audit.MUTANTS_PER_CLAIM", 100)
    result = audit(
        [Lemma("Cyclic", equal(derive.tr(A * B), derive.tr(A.T * B.T)))], pace=ONE_WORKER
    )
    swapped = [t for t in result.trials if t.mutant.mutation.kind == "order"]
    assert swapped and {trial.fate for trial in swapped} == {"equivalent"}
