"""The text of a model's --help."""

import pytest

import zoo
from zoo import models
from zoo.cli.flags import parse_fit_flags


def get_help(capsys, model_name="lda"):
    with pytest.raises(SystemExit, match="0"):
        parse_fit_flags("fit", model_name, ["--help"])
    return " ".join(capsys.readouterr().out.split())


def test_help_shows_only_the_first_paragraph_of_the_docstring(capsys, monkeypatch):
    monkeypatch.setattr(zoo.LDA, "__doc__", "A summary\n    on two lines.\n\n    theta ~ Dirichlet")
    text = get_help(capsys)
    assert "A summary on two lines." in text and "theta ~" not in text


def test_help_lists_every_date_order(capsys):
    assert "dmy, mdy or ymd" in get_help(capsys)


@pytest.mark.parametrize("name", models.list_model_names())
def test_only_lda_has_the_update_flag(name, capsys):
    assert ("--update FIT" in get_help(capsys, name)) == (name == "lda")
