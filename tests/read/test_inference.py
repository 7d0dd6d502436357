"""The declarations that `derive declare` proposes."""

import pytest

from derive.language.goals import prepare
from derive.read import propose_declarations, read_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            r"$$(AB)^\top = B^\top A^\top$$",
            r"A \in \mathbb{R}^{n \times k}; B \in \mathbb{R}^{k \times m}",
        ),
        (
            r"$$x^\top A x = x^\top A^\top x$$",
            r"x \in \mathbb{R}^{n}; A \in \mathbb{R}^{n \times n}",
        ),
        (r"$$(a + b)^2 = a^2 + 2ab + b^2$$", r"a, b \in \mathbb{R}"),
        (r"$$\sum_{k=1}^N 2k = N(N+1)$$", r"N \in \mathbb{N}"),
        (
            r"$$w = (X^\top X + \lambda I_d)^{-1} X^\top y$$",
            r"X \in \mathbb{R}^{n \times d}; \lambda \in \mathbb{R}; y \in \mathbb{R}^{n}",
        ),
        (
            r"$$\mathcal{N}(x \mid \mu, \Sigma) = \mathcal{N}(\mu \mid x, \Sigma)$$",
            r"x, \mu \in \mathbb{R}^{n}; \Sigma \in \mathbb{S}^{n}_{++}",
        ),
        (
            r"Let $P \in \mathbb{S}^d$. $$S = H P H^\top + R$$ $$S^\top - R^\top = H P H^\top$$",
            r"H \in \mathbb{R}^{n \times d}; R \in \mathbb{R}^{n \times n}",
        ),
    ],
)
def test_proposals_make_the_document_readable(tmp_path, text, expected):
    (tmp_path / "a.md").write_text(text)
    (proposal,) = propose_declarations(tmp_path / "a.md")
    assert proposal.directive == f"<!-- derive: let {expected} -->"
    for claim in read_text(f"{proposal.directive}\n{text}").claims:
        assert prepare(claim.steps[0].relation)


def test_each_part_after_a_reset_gets_its_own_shapes(tmp_path):
    text = "\\[ 2a = a + a \\]\n% derive: reset\n\\[ a^T a = \\|a\\|^2 \\]\n\\[ 2a = a + a \\]"
    (tmp_path / "a.tex").write_text(text)
    assert [(p.line, p.directive) for p in propose_declarations(tmp_path / "a.tex")] == [
        (1, r"% derive: let a \in \mathbb{R}"),
        (3, r"% derive: let a \in \mathbb{R}^{n}"),
    ]
