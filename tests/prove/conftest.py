import pytest

from derive.language.goals import prepare
from derive.read import read_text

SHORT = {
    "RR": r"\mathbb{R}",
    "SS": r"\mathbb{S}",
    "NN(": r"\mathcal{N}(",
    "EE[": r"\mathbb{E}[",
    "tr(": r"\operatorname{tr}(",
    "Var(": r"\operatorname{Var}(",
    "Cov(": r"\operatorname{Cov}(",
    "KL(": r"\mathrm{KL}(",
    "^-1": "^{-1}",
    "^-T": "^{-T}",
    "@": r"\times ",
    "[[": r"\begin{bmatrix}",
    "]]": r"\end{bmatrix}",
}


@pytest.fixture(scope="session")
def goal_of():
    """The goal of one LaTeX relation, under directives that are separated by ` | `."""

    def read(setting, statement):
        directives = "".join(f"<!-- derive: {line} -->\n" for line in setting.split(" | "))
        text = f"{directives}\n$$ {statement} $$\n"
        for short, long in SHORT.items():
            text = text.replace(short, long)
        (claim,) = read_text(text).claims
        (step,) = claim.steps
        assert not step.problem
        return prepare(step.relation, claim.assumptions)

    return read
