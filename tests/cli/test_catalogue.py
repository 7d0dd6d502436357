"""`derive verify`, `list`, `show` and `audit`."""

import json

import pytest

import identities
from derive.numeric.evidence import Evidence
from derive.report.terminal_catalogue import entry
from derive.report.terminal_text import plain, unicode_math


def test_verify_one_entry(derive):
    done = derive("verify", "woodbury", "woodbury", "--json")
    (claim,) = json.loads(done.out)["claims"]
    assert (done.status, claim["id"], claim["verdict"]) == (0, "woodbury", "proved")


def test_a_published_mistake_is_no_failure_of_the_run(derive):
    mistake = next(claim for claim in identities.catalogue(["matrices"]) if claim.mistake)
    done = derive("verify", mistake.id)
    assert done.status == 0
    assert "as expected" in done.out and "FAIL" not in done.out


def test_verify_is_always_strict(derive, monkeypatch):
    def check(goal, seed, effort):
        first = identities.find("woodbury").steps[0].relation
        return Evidence("unknown" if goal.relation is first else "holds", "no method")

    monkeypatch.setattr("derive.numeric.check", check)
    assert derive("verify", "woodbury").status == 1


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["verify", "woodberry"], "Did you mean: woodbury"),
        (["show", "Hoeffding"], "hoeffding-lemma"),
        (["list", "matrixes"], "matrices"),
        (["show", "matrices"], "derive list matrices"),
        (["verify", "notes.tex"], "derive check"),
    ],
)
def test_an_unknown_name_gets_advice(derive, arguments, advice):
    done = derive(*arguments)
    assert done.status == 2 and advice in done.err


def test_list(derive):
    assert "woodbury" in derive("list", "matrices").out
    listed = json.loads(derive("list", "--json").out)["claims"]
    assert [claim["id"] for claim in listed] == [claim.id for claim in identities.catalogue()]


def test_show(derive):
    assert "(A + U B V)⁻¹" in derive("show", "woodbury").out
    assert "(A + U B V)^{-1}" in derive("show", "woodbury", "--latex").out


def test_no_entry_shows_raw_latex():
    for claim in identities.catalogue():
        text = "\n".join(line.plain for line in entry(claim, 80))
        assert "\\" not in text and "$" not in text, claim.id


def test_audit(derive):
    assert "0 false proofs" in derive("audit", "woodbury", "--sample", "3").out
    first, again, second = (
        json.loads(derive("audit", "woodbury", "--sample", "3", "--json", "--seed", seed).out)
        for seed in "112"
    )
    assert first["planted"] == 3
    assert first["mutants"] == again["mutants"] != second["mutants"]


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\frac{a + b}{2 c}", "(a + b)/(2 c)"),
        (r"\frac{a}{b} c", "(a/b) c"),
        (r"e^{-t^{2}}", "e^(-t²)"),
        (r"\sqrt{1 - a} \, x_{0}", "√(1 - a) x₀"),
        (r"\mathbf{x}^{\top} \boldsymbol{\Sigma}^{-1} x", "𝐱ᵀ 𝚺⁻¹ x"),
        (r"\lVert \hat{\mu} \rVert \le 1", "‖μ̂‖ ≤ 1"),
        (r"\begin{bmatrix} A & B \\ 0 & D \end{bmatrix}", "[A, B; 0, D]"),
        (r"a } \unknown {", "a unknown"),
    ],
)
def test_mathematics_in_unicode(latex, shown):
    assert unicode_math(latex) == shown


def test_code_in_a_message_can_still_be_pasted():
    assert plain(r"$\mu$ is new: add `let \mu \in \mathbb{R}`") == (
        r"μ is new: add `let \mu \in \mathbb{R}`"
    )
