"""Practice sheets: one wrong step in each problem, on the page and in print."""

import pytest

import identities
from derive import verify
from derive.teach.practice import make_puzzles
from derive.verdicts.workers import Pace

ENTRIES = ("push-through", "woodbury", "markov-inequality")


def puzzles(seed):
    return make_puzzles([identities.find(name) for name in ENTRIES[:2]], 2, seed, Pace(1))


def statements(sheet):
    return [[step.relation for step in puzzle.result.claim.steps] for puzzle in sheet]


@pytest.fixture(scope="module")
def sheets():
    return [puzzles(seed) for seed in range(3)]


def test_exactly_one_step_is_wrong_under_another_seed_too(sheets):
    for puzzle in (puzzle for sheet in sheets for puzzle in sheet):
        steps = verify(puzzle.result.claim, seed=99).steps
        assert [i for i, step in enumerate(steps) if not step.passed] == [puzzle.wrong]
        assert steps[puzzle.wrong].verdict == "refuted"


def test_each_line_follows_on_and_the_mistake_is_not_always_last(sheets):
    for lines in (lines for sheet in sheets for lines in statements(sheet)):
        assert all(a.right is b.left for a, b in zip(lines, lines[1:], strict=False))
    assert any(p.wrong < len(p.result.steps) - 1 for sheet in sheets for p in sheet)


def test_the_seed_decides_the_sheet(sheets):
    assert statements(puzzles(0)) == statements(sheets[0]) != statements(sheets[1])


@pytest.fixture(scope="module")
def out(derive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    assert derive("practice", *ENTRIES, "--out", folder).status == 0
    return folder


def test_the_counterexample_appears_once_the_wrong_step_is_picked(open_page, out):
    page = open_page(out / "index.html")
    problem = page.locator("article").first
    wrong = problem.get_attribute("data-wrong")
    problem.locator(f".step:not([data-step='{wrong}']) button").first.click()
    assert "holds" in problem.locator(".reply").inner_text()
    assert not problem.get_by_text("Counterexample").is_visible()
    problem.get_by_label(f"Step {wrong} is wrong").press("Enter")
    assert problem.get_by_text("Counterexample").is_visible()
    assert page.locator("#tally").inner_text() == "Found 1 of 3, 0 at the first try."
    assert page.locator(".finding:visible").count() == 1


def test_the_printed_sheet_builds_and_only_its_key_tells(out, pdflatex):
    from derive.report.pdf import build_pdf

    sheet, key = ((out / name).read_text() for name in ("practice.tex", "key.tex"))
    assert ("Counterexample" in sheet, key.count("Counterexample")) == (False, 3)
    assert all("Overfull" not in build_pdf(source).log for source in (sheet, key))


def test_an_entry_of_one_step_makes_no_puzzle(derive, tmp_path):
    single = next(claim for claim in identities.catalogue(["matrices"]) if len(claim.steps) == 1)
    outcome = derive("practice", single.id, "--out", tmp_path)
    assert (outcome.status, list(tmp_path.iterdir())) == (2, [])
    assert "two or more steps" in outcome.said
