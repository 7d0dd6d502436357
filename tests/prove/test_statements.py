from pathlib import Path

import pytest

from derive.prove import prove


def statements(kind):
    found = []
    for line in Path(__file__).with_name("statements.txt").read_text("utf-8").splitlines():
        if line.startswith("let "):
            setting = line
        elif line.startswith(kind):
            found.append(pytest.param(setting, line[4:], id=line[4:60]))
    return found


@pytest.mark.parametrize(("setting", "statement"), statements("yes"))
def test_true_statement_is_proved(goal_of, setting, statement):
    assert prove(goal_of(setting, statement)) is not None


@pytest.mark.parametrize(("setting", "statement"), statements("no"))
def test_false_statement_is_not_proved(goal_of, setting, statement):
    assert prove(goal_of(setting, statement)) is None
