from dataclasses import replace

import numpy as np
import pytest

import identities
from derive import Lemma, Phi, relation, scalar, sigmoid
from derive.report.contents import report_of
from derive.report.figures import TEACHING, figures_of, gaussians, processes
from derive.report.figures.plot import SIDE, Axis, Mark, Unplottable, panel
from derive.verdicts.results import Run


def points(drawn, label):
    return np.array(next(path.points for path in drawn.paths if path.label == label))


def test_the_catalogue_draws_every_teaching_figure(catalogue_run):
    names = [name for result in catalogue_run.results for name in result.claim.figures]
    report = report_of(catalogue_run)
    assert set(names) == set(TEACHING)
    assert report.notes == []
    assert [number for e in report.entries for number, _ in e.figures] == [
        *range(1, len(names) + 1)
    ]


def test_a_figure_draws_the_claims_own_sides():
    a = scalar("a")
    claim = Lemma("Unscaled", relation(Phi(a), "approx", sigmoid(a), 0.2))
    assert "at most 0.117" in gaussians.probit(claim).caption
    assert "at most 0.0177" in gaussians.probit(identities.find("probit-approximation")).caption


def test_the_posterior_peaks_at_the_precision_weighted_mean():
    (drawn,) = gaussians.bayes_update(identities.find("bayes-rule")).panels
    posterior = points(drawn, "posterior")
    peak = -3 + 7.5 * posterior[posterior[:, 1].argmax(), 0] / SIDE
    assert peak == pytest.approx(4 / 3, abs=0.08)


def test_tweedies_estimate_removes_the_selection_bias():
    zero, raw, mended = gaussians.tweedie(identities.find("tweedie")).panels[1].paths
    raw_bias, left_over = (np.array(p.points)[:, 1] - zero.points[0][1] for p in (raw, mended))
    assert np.abs(left_over).max() < raw_bias.min() / 5


def test_the_titsias_gap_is_positive_and_closes():
    both, gap = processes.titsias_gap(identities.find("titsias-bound")).panels
    heights = np.array(gap.paths[0].points)[:, 1]
    assert len(heights) == len(points(both, "Titsias’s bound"))  # a log scale drops no point
    assert (np.diff(heights) < 0).all()


def test_only_the_small_bandwidth_fits_every_label():
    wide, narrow = processes.gp_classification(None).panels
    assert "24 of 24" in narrow.title
    assert "24 of 24" not in wide.title


@pytest.mark.parametrize("name", ["titsias-gap", "conditioning", "tweedie", "no-such-figure"])
def test_a_figure_that_does_not_suit_its_claim_becomes_a_note(mixed_run, name):
    result = mixed_run.results[0]
    result = replace(result, claim=replace(result.claim, figures=(name,)))
    (note,) = report_of(Run((result,))).notes
    assert f"`{name}` was left out" in note


def test_each_kind_of_series_gets_a_figure(mixed_run):
    figures, problems = figures_of(mixed_run.results[1])
    assert (len(figures), problems) == (3, [])


def test_points_and_ticks_share_a_scale():
    drawn = panel(Axis(log=True), Axis(limits=(0, 4)), Mark("line", (1, 100, 1e4), (1, np.nan, 4)))
    assert drawn.paths[0].points == ((0, 250), (1000, 1000))
    assert (500, "10^{2}") in drawn.x_ticks
    assert (250, "1") in drawn.y_ticks


def test_flat_data_is_drawn_and_infinite_data_is_not():
    assert panel(Axis(), Axis(), Mark("line", (0, 1), (0, 0))).paths[0].points[0] == (0, 500)
    with pytest.raises(Unplottable):
        panel(Axis(), Axis(), Mark("line", (0, 1), (np.inf, np.inf)))
