"""docs/catalogue.md names what exists."""

import re
from pathlib import Path

import identities
from derive.language import public

PAGE = (Path(__file__).parents[2] / "docs" / "catalogue.md").read_text(encoding="utf-8")


def test_every_topic_and_public_name_is_mentioned():
    words = set(re.findall(r"[\w-]+", PAGE))
    assert [name for name in (*identities.TOPICS, *public.__all__) if name not in words] == []
