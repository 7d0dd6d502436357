"""Statements at the places where a verifier is most easily misled, read as a user's document."""

from pathlib import Path

import pytest

from derive import verify
from derive.language.goals import prepare
from derive.prove import prove
from derive.read import read_text
from derive.verdicts.steps import judge_step

MACROS = r"""
\newcommand{\R}{\mathbb{R}} \newcommand{\Sym}{\mathbb{S}} \newcommand{\N}{\mathcal{N}}
\newcommand{\E}{\mathbb{E}} \newcommand{\mat}[1]{\begin{bmatrix}#1\end{bmatrix}}
\DeclareMathOperator{\tr}{tr} \DeclareMathOperator{\Var}{Var} \DeclareMathOperator{\Cov}{Cov}
"""


def rows():
    for line in Path(__file__).with_name("soft_spots.txt").read_text("utf-8").splitlines():
        if line.startswith("let "):
            setting = line
        elif line and not line.startswith("#"):
            yield setting, *line.split(" ", 1)


def statements(kind):
    chosen = [pytest.param(s, text, id=text[:60]) for s, own, text in rows() if own == kind]
    return pytest.mark.parametrize(("setting", "statement"), chosen)


def claim_of(setting, statement):
    directives = "".join(f"% derive: {directive}\n" for directive in setting.split(" | "))
    (claim,) = read_text(rf"{MACROS}{directives}\[ {statement} \]", "soft.tex").claims
    assert [step.problem for step in claim.steps] == [""] * len(claim.steps)
    return claim


@statements("false")
def test_false_statement_is_neither_proved_nor_passed(setting, statement):
    claim = claim_of(setting, statement)
    assert prove(prepare(claim.steps[0].relation, claim.assumptions)) is None
    assert not judge_step(claim, 0, 0).passed


@statements("rare")
def test_rarely_false_statement_is_not_proved(setting, statement):
    claim = claim_of(setting, statement)
    assert prove(prepare(claim.steps[0].relation, claim.assumptions)) is None


@statements("true")
def test_true_statement_is_not_refuted(setting, statement):
    result = verify(claim_of(setting, statement))
    assert result.verdict != "refuted"
    assert not any(step.contradiction for step in result.steps)


@statements("void")
def test_statement_about_nothing_is_unchecked(setting, statement):
    result = judge_step(claim_of(setting, statement), 0, 0)
    assert (result.verdict, result.contradiction) == ("unchecked", False)


@statements("chain")
def test_chain_whose_ends_differ_does_not_pass(setting, statement):
    assert verify(claim_of(setting, statement)).verdict == "unchecked"


def verdicts_after(prose, display):
    text = rf"Let $x, y \in \mathbb{{R}}$. {prose} \[ {display} \]"
    return [verify(claim).verdict for claim in read_text(text, "prose.tex").claims]


@pytest.mark.parametrize(
    "prose",
    [
        "If $x > 0$ or $y > 0$, then",
        "Whether or not $x > 0$,",
        "We do not assume $x > 0$, and still",
        "Without assuming $x > 0$,",
        "Except when $x > 0$,",
        "If $x > 0$ does not hold,",
        "Unless $x > 0$,",
        "For example, take $x > 0$.\n\nIn general",
    ],
)
def test_condition_that_the_prose_denies_is_not_assumed(prose):
    assert verdicts_after(prose, "|x| = x") in (["refuted"], ["unchecked"])


@pytest.mark.parametrize("prose", ["For some $x$ we have", "For sufficiently large $x$,"])
def test_claim_about_some_values_is_not_refuted(prose):
    assert verdicts_after(prose, r"e^x \ge x^4") == ["unchecked"]
