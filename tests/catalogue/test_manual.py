"""The examples in docs/catalogue.md run as written, and the page names what exists."""

import re
import runpy
from pathlib import Path

import identities
from derive.language import public

PAGE = (Path(__file__).parents[2] / "docs" / "catalogue.md").read_text(encoding="utf-8")


def test_examples_run_and_meet_their_own_assertions(tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)))
    assert {"swap", "resolvent", "shrinkage"} <= runpy.run_path(str(script)).keys()


def test_every_topic_and_public_name_is_mentioned():
    words = set(re.findall(r"[\w-]+", PAGE))
    assert [name for name in (*identities.TOPICS, *public.__all__) if name not in words] == []
