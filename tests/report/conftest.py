"""Results made up for display, so that the report's tests do not wait for the judges."""

from dataclasses import replace

import pytest

import identities
from derive import Chain, Lemma, dimensions, equal, matrix
from derive.language.claims import Claim, Source, Step
from derive.language.symbols import Variable
from derive.numeric.evidence import Counterexample, Evidence, Series, Value
from derive.prove.proof import Proof
from derive.prove.rules import RULES
from derive.report import write_report
from derive.verdicts.results import ClaimResult, Run, StepResult

HOLDS = Evidence("holds", checks=("exact",), points=12, sizes={"n": (1, 5)})
SHIFT, CORNER = Value((("0", "1"), ("0", "0"))), Value((("1", "0"), ("0", "0")))
ZERO = Value((("0", "0"), ("0", "0")))
FAILS = Evidence(
    "fails",
    checks=("exact",),
    counterexample=Counterexample({"n": 2}, {"A": SHIFT, "B": CORNER}, ZERO, SHIFT),
)
SERIES = (
    Series("convergence", "", (10, 100, 1000), (0.3, 0.0, 0.02), (0.3, 0.1, 0.03)),
    Series("bound", r"\epsilon", (0, 1, 2), (0.5, 0.1, 0.0), (1, 0.6, 0.1)),
    Series("histogram", "$X$", (-1, 0, 1), (0.2, 0.5, 0.3), (0.24, 0.4, 0.24)),
)
AWKWARD = (
    r"</title></style><script>alert(1)</script><img src=x onerror=alert(2)> \input{/etc/passwd} "
    r"\end{document} ^^5cinput 100% #1 a_b & ~ {{ 7*7 }} << 7*7 >> } [x] Erdős naïve Σ 中文 🙂 "
    r"$\input{secret}$ $x^2^3_1_2$ $\frac{1}$ $\text{<b>é</b>}$ `\write18{ls}` $5" + "\x00\n\n\x7f"
)


def as_expected(claim):
    if claim.mistake:
        failure = replace(FAILS, counterexample=replace(FAILS.counterexample, values={}))
        return ClaimResult(
            claim, tuple(StepResult(s, "refuted", evidence=failure) for s in claim.steps)
        )
    proof = Proof("both sides have one normal form", ("A A^{-1} = I",), tuple(RULES)[:1], lemmas=3)
    return ClaimResult(claim, tuple(StepResult(s, "proved", "", proof, HOLDS) for s in claim.steps))


@pytest.fixture(scope="session")
def catalogue_run():
    return Run(tuple(map(as_expected, identities.catalogue())), strict=True)


@pytest.fixture(scope="session")
def catalogue_report(catalogue_run, tmp_path_factory):
    return write_report(catalogue_run, tmp_path_factory.mktemp("catalogue"))[0].parent


@pytest.fixture(scope="session")
def mixed_run():
    """A claim of each verdict, and a published mistake beside its correction."""
    (n,) = dimensions("n")
    A, B = matrix("A", n, n), matrix("B", n, n)
    chain = Chain((A * B).T.T).equals((B.T * A.T).T, "Reverse").equals(A * B, "Reverse again")
    twice = Lemma("Transposing twice", chain, source=Source("Notes", "(10)"), why="For Erdős.")
    sums = Lemma("Sums commute", equal(A + B, B + A), using=twice, source=Source("Notes", "(9)"))
    wrong = Step(equal(A * B, B * A), line=7, text="AB &= BA")
    unread = Step(None, line=9, text=r"\oint A", problem=r"`\oint` is not understood")
    mistake = identities.find("erratum-popoviciu-midpoint")
    results = (
        as_expected(replace(twice, topic="basics")),
        ClaimResult(
            replace(sums, topic="basics"),
            (StepResult(sums.steps[0], "supported", evidence=replace(HOLDS, series=SERIES)),),
        ),
        ClaimResult(
            Claim("eq:swap", (wrong,), file="notes.tex", line=6),
            (StepResult(wrong, "refuted", evidence=FAILS, suggestions=("A B",)),),
        ),
        ClaimResult(
            Claim("notes.tex:9", (unread,), file="notes.tex", line=9),
            (StepResult(unread, "unchecked", unread.problem),),
        ),
        as_expected(mistake),
        as_expected(identities.find("popoviciu-midpoint")),
    )
    return Run(results, seed=41, notes=("notes.tex:3: $K$ is taken as defined",))


@pytest.fixture(scope="session")
def mixed_report(mixed_run, tmp_path_factory):
    return write_report(mixed_run, tmp_path_factory.mktemp("mixed"))[0].parent


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def awkward_report(tmp_path_factory):
    """Markup and commands in every place that a user's text can reach."""
    text, long = AWKWARD, "w" * 3000
    named = [Variable(name) for name in (text, r"x_{\text{<i>é}}", "α")]
    steps = [Step(equal(name, name + 1), text, line=1, text=text + long) for name in named]
    found = Counterexample({text: 1}, {text: Value(((text,),))}, ZERO, ZERO, (text,), text)
    series = (replace(SERIES[1], label=text),)
    evidence = replace(FAILS, counterexample=found, series=series)
    results = tuple(
        StepResult(step, "refuted", text, None, evidence, notes=(text,), suggestions=(text,))
        for step in steps
    )
    claim = Claim(text, tuple(steps), title=text, why=text + long, sources=(Source(text, text),))
    claims = (replace(claim, file=text, line=1, checked_part=text), replace(claim, topic=text))
    run = Run(tuple(ClaimResult(claim, results) for claim in claims), notes=(text,))
    return write_report(run, tmp_path_factory.mktemp("awkward"), title=text)[0].parent
