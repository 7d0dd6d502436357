"""The figures of a claim: teaching ones that it names, and general ones from its evidence."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module

from derive.report.figures.general import general_figure
from derive.report.figures.plot import Figure, Unplottable
from derive.verdicts.results import ClaimResult

# Each name's module, which loads on first use: Gaussian processes bring in scikit-learn.
TEACHING = {
    **dict.fromkeys(("conditioning", "bayes-update", "tweedie", "probit"), "gaussians"),
    **dict.fromkeys(("central-limit", "not-jointly-normal"), "gaussians"),
    **dict.fromkeys(("gp-draws", "gp-classification"), "processes"),
    **dict.fromkeys(("sparse-regression", "titsias-gap"), "processes"),
}


def figures_of(result: ClaimResult) -> tuple[list[Figure], list[str]]:
    """The figures, teaching ones first, and a note on each named one that could not be drawn."""
    figures, problems = [], []
    for name in result.claim.figures if result.passed else ():
        try:
            figures.append(_teaching(name, result))
        except Unplottable as error:
            problems.append(f"`{result.claim.id}`: the figure `{name}` was left out: {error}")
    return figures + _general(result), problems


def _teaching(name: str, result: ClaimResult) -> Figure:
    if name not in TEACHING:
        raise Unplottable(f"the names are {', '.join(TEACHING)}")
    module = import_module(f"{__name__}.{TEACHING[name]}")
    figure: Figure = getattr(module, name.replace("-", "_"))(result.claim)
    return figure


def _general(result: ClaimResult) -> list[Figure]:
    """One figure of each kind, from the last step that has the numbers for it."""
    by_kind = {}
    for number, step in enumerate(result.steps, 1):
        for series in step.evidence.series if step.evidence else ():
            with suppress(Unplottable):
                name = f"step {number}" if len(result.steps) > 1 else "the statement"
                by_kind[series.kind] = general_figure(series, name)
    return list(by_kind.values())
