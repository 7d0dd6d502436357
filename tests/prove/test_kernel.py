from dataclasses import replace

import pytest
from flint import fmpq

from derive.prove.completion import Completion
from derive.prove.kernel import Certificate, Line, Rejected, accept, replay
from derive.prove.ratios import RING, ratio

ONE = fmpq(1)
# y inverts I + a b and z inverts I + b a.
PREMISES = [
    {"y": ONE, "aby": ONE, "": -ONE},
    {"y": ONE, "yab": ONE, "": -ONE},
    {"z": ONE, "baz": ONE, "": -ONE},
    {"z": ONE, "zba": ONE, "": -ONE},
]
PUSH_THROUGH = {"ya": ONE, "az": -ONE}


def anything(_):
    return True


@pytest.fixture
def certificate():
    completion = Completion(anything)
    for premise in PREMISES:
        completion.add_premise(premise)
    completion.complete(1000)
    assert completion.normal_form(PUSH_THROUGH) == {}
    return completion.certificate()


def test_an_honest_certificate_replays(certificate):
    assert certificate.conclusions == [PUSH_THROUGH]
    proof = accept(certificate, PREMISES, anything, method="", relations=(), rules=(), cited=())
    assert proof.lemmas == len(certificate.lines) > 2


def test_changing_any_multiple_is_rejected(certificate):
    tampered = 0
    for number, line in certificate.lines.items():
        for k, (value, left, earlier, right) in enumerate(line.multiples or ()):
            for changed in ((2 * value, left, earlier, right), (value, left + "a", earlier, right)):
                multiples = (*line.multiples[:k], changed, *line.multiples[k + 1 :])
                lines = {**certificate.lines, number: replace(line, multiples=multiples)}
                with pytest.raises(Rejected):
                    replay(Certificate(lines, certificate.conclusions), PREMISES, anything)
                tampered += 1
    assert tampered > 4


def test_another_conclusion_is_rejected(certificate):
    with pytest.raises(Rejected, match="conclusion"):
        replay(Certificate(certificate.lines, [{"ab": ONE, "ba": -ONE}]), PREMISES, anything)


def test_an_invented_premise_is_rejected():
    commute = {"ab": ONE, "ba": -ONE}
    with pytest.raises(Rejected, match="not a premise"):
        replay(Certificate({0: Line(commute)}, [commute]), PREMISES, anything)


def test_a_line_cannot_cite_itself():
    line = Line({"a": ONE}, ((ONE, "", 0, ""),))
    with pytest.raises(Rejected, match="before it is shown"):
        replay(Certificate({0: line}, [line.polynomial]), [], anything)


def test_division_by_a_scalar_that_can_vanish_is_rejected():
    c = ratio(RING.gen(0))
    lines = {0: Line({"a": c}), 1: Line({"a": ONE}, ((1 / c, "", 0, ""),))}
    with pytest.raises(Rejected, match="can vanish"):
        replay(Certificate(lines, [{"a": ONE}]), [{"a": c}], lambda value: value != 1 / c)


def test_an_unlisted_rule_is_rejected(certificate):
    with pytest.raises(Rejected, match="not a listed rule"):
        accept(certificate, PREMISES, anything, method="", relations=(), rules=["x"], cited=())
