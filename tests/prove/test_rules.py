"""Every trusted rule, on random instances, against the numeric judge."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from derive.numeric import check
from derive.prove import prove
from derive.prove.rules import RULES

MATRICES = (
    r"let A, B \in RR^{n@n}; U \in RR^{n@k}; V \in RR^{k@n}; S, T \in SS^n_{++}; u, x \in RR^n"
)
SCALARS = r"let x, t \in RR; a > 0; p \in (0, 1); N \in \mathbb{N}"
GAUSSIAN = r"let m, u \in RR^d; S \in SS^d_{++}; X \sim NN(m, S); Z \sim NN(0, I_d)"
BOUNDED = r"let t \in RR; a > 0; random X \in [0, 1]; Z \sim NN(X, 1); W \sim NN(0, 1)"

# P and Q are replaced by small whole numbers.
INSTANCES = {
    "trace": (MATRICES, r"tr(P U V A + Q B) = P tr(V A U) + Q tr(B^T)"),
    "square-factors": (MATRICES, r"(P A B + Q A)^-1 A = (P B + Q I)^-1"),
    "generic": (MATRICES, r"\det(A + P u x^T) = \det(A) + P \det(A + Q u x^T) / Q - P \det(A) / Q"),
    "determinant-product": (MATRICES, r"\det [[P A & U \\ 0 & Q I_k]] = P^n Q^k \det A"),
    "determinant-gradient": (MATRICES, r"Q^k \det(Q I + P U V) = Q^n \det(Q I + P V U)"),
    "root": (MATRICES, r"(P S + Q T)^{1/2} (P S + Q T)^{1/2} = Q T + P S"),
    "definiteness": (MATRICES, r"(P S + U U^T)^-1 + Q A^T T A \succ 0"),
    "elementary-functions": (
        SCALARS,
        r"\log((a)^{P} e^{Q x}) + \sqrt{Q^2 x^2} = P \log a + Q (x + |x|)",
    ),
    "phi": (SCALARS, r"\Phi(P x - Q) + \Phi(Q - P x) = 1"),
    "differentials": (MATRICES, r"\nabla_A \log \det(P A + Q S) = P (P A + Q S)^-T"),
    "antiderivative": (SCALARS, r"\int_0^a P x e^{Q x} dx = P ((Q a - 1) e^{Q a} + 1) / Q^2"),
    "classical-series": (SCALARS, r"\sum_{k=0}^N \binom{N}{k} P^k Q^{N-k} = (P + Q)^N"),
    "euler-integrals": (
        SCALARS,
        r"\int_0^\infty x^{P + 1/2} e^{-Q a x} dx = \Gamma(P + 3/2) (Q a)^{-P - 3/2}",
    ),
    "gaussian-integral": (
        GAUSSIAN,
        r"EE[\exp(u^T Z / P - Q Z^T Z / 2)] = (1 + Q)^{-d/2} \exp(\frac{u^T u}{2 P^2 (1 + Q)})",
    ),
    "gaussian-moments": (GAUSSIAN, r"Var(P Z^T S Z + Q u^T Z) = 2 P^2 tr(S^2) + Q^2 u^T u"),
    "affine-gaussian": (GAUSSIAN, r"P X - Q Z \sim NN(P m, P^2 S + Q^2 I)"),
    "gaussian-conditioning": (
        GAUSSIAN + r"; Y \sim NN(X, Q I_d)",
        r"EE[P X \mid Y = u] = P m + P S (S + Q I)^-1 (u - m)",
    ),
    "standard-laws": (SCALARS + r"; Y \sim \operatorname{Gamma}(P, a)", r"Var(Q Y) = P Q^2 / a^2"),
    "linearity": (BOUNDED, r"EE[(P X + t)^2 - Q] = P^2 EE[X^2] + 2 P t EE[X] + t^2 - Q"),
    "independence": (
        r"let N \in \mathbb{N}; iid X_1, \dots, X_N \in [0, 1]",
        r"Var(P \sum_{i=1}^N X_i + Q) = P^2 N Var(X_1)",
    ),
    "bayes": (
        BOUNDED,
        r"EE[P X + Q \mid Z = t] = P \frac{EE[X NN(t \mid X, 1)]}{EE[NN(t \mid X, 1)]} + Q",
    ),
    "differentiate-inside": (BOUNDED, r"\frac{d}{dt} EE[P e^{t X / Q}] = P EE[X e^{t X / Q}] / Q"),
    "signs": (SCALARS, r"|P x - Q t| \le P |x| + Q |t|"),
    "monotone": (SCALARS, r"\exp(-P x^2) \le \exp(Q t^2)"),
    "monotone-mean": (BOUNDED, r"EE[P X^2] \le EE[(P + Q) X]"),
    "jensen": (BOUNDED, r"\log EE[P X + Q] \ge EE[\log(P X + Q)]"),
    "convexity": (SCALARS, r"Q e^{P x} \ge Q + P Q x"),
}


def test_every_rule_has_a_property_test():
    assert set(INSTANCES) == set(RULES)


def test_the_manual_lists_every_rule():
    page = (Path(__file__).parents[2] / "docs" / "verdicts.md").read_text("utf-8")
    for rule in RULES.values():
        assert f"| {rule.title} | {rule.statement} |" in page.replace(r"\vert ", "|")


@pytest.mark.parametrize("rule", INSTANCES)
@settings(max_examples=3, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(first=st.integers(1, 4), second=st.integers(1, 4))
def test_rule_agrees_with_the_numeric_judge(goal_of, rule, first, second):
    def filled(text):
        return (
            text.replace("Phi", "#")
            .replace("P", f"({first})")
            .replace("Q", f"({second})")
            .replace("#", "Phi")
        )

    goal = goal_of(*map(filled, INSTANCES[rule]))
    proof = prove(goal)
    assert proof is not None
    assert rule in proof.rules
    assert check(goal, first, effort="confirm").outcome == "holds"
