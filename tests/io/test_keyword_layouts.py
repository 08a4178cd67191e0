"""Keyword files that resemble a column for each topic, and have another layout."""

import pytest

import zoo
from zoo.io.keywords import read_keywords


@pytest.mark.parametrize(
    "content",
    [
        '"","values","ind"\n"1","tax*","economy"\n"2","job","economy"\n"3","army","war"\n',
        "economy = tax*, job\nwar = army\n",
        "economy:\n  - tax* # money\n  - job\nwar:\n  - army\n",
    ],
)
def test_layout_gives_the_same_keywords(content, tmp_path):
    (path := tmp_path / "keywords.txt").write_text(content)
    assert read_keywords(path) == {"economy": ("tax*", "job"), "war": ("army",)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("economy,tax*,job*\nwar,army,navy\n", "'tax\\*' is not a topic's name"),
        ("concept,word\neconomy,tax\neconomy,job\nwar,army\n", "'word' is not a topic's name"),
        ('theme,mots\neconomy,"tax, job"\nwar,"army, navy"\n', "'theme' is not a topic's name"),
        ("economy\ttax, job\nwar\tarmy, navy\n", "is not a topic's name"),
        ("%\n1\teconomy\n2\twar\n%\ntax*\t1\narmy\t2\n", "LIWC"),
    ],
)
def test_ambiguous_layout_is_rejected(content, message, tmp_path):
    (path := tmp_path / "keywords.txt").write_text(content)
    with pytest.raises(zoo.InputError, match=message):
        read_keywords(path)
