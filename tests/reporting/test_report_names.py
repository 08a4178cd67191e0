"""Renaming topics in the report, and reading the saved table back."""

import argparse
import csv

import pytest

import zoo
from tests.reporting.fixtures import MARKUP, get_corpus, get_fit
from zoo.cli.inputs import FitEdits

pytest_plugins = ["tests.browser"]
pytestmark = pytest.mark.slow


def save_names(page, tmp_path):
    with page.expect_download() as download:
        page.click("#save-names")
    download.value.save_as(path := tmp_path / "names.csv")
    return path


def apply_flags(fit, **flags):
    return FitEdits.from_flags(argparse.Namespace(**flags)).apply_to_fit(fit, get_corpus())


def test_a_name_replaces_the_label_everywhere(page, open_report):
    open_report(get_fit("ctm"))
    original = page.inner_text("#topic-1 h3")
    page.click("#rename")
    page.fill("#topic-1 .name", MARKUP)
    assert page.inner_text("#topic-1 h3") == f"Topic 1: {MARKUP}"
    assert page.input_value('.overview [data-name="1"]') == MARKUP
    assert all(MARKUP[:12] in text for text in page.locator('[data-label="1"]').all_text_contents())
    page.click('.topic[data-index="1"]')
    assert page.inner_text("#word-heading bdi") == f"Topic 1 {MARKUP}"
    page.fill("#topic-1 .name", " ")
    assert page.inner_text("#topic-1 h3") == original and page.inner_text("#name-status") == ""


def test_saved_names_are_not_formulas_and_read_back_exactly(page, open_report, tmp_path):
    open_report(fit := get_fit("ctm"))
    page.click("#rename")
    for names in (
        ["=1+1", "'=1+1", "' @x", "＋1"],
        ['a "b", c', "d;e|f", "'tis", MARKUP],
        ["007", "NA", "1.50", ""],
        ["name", "topic", "猫 🐈 é", "Total"],
    ):
        for index, name in enumerate(names):
            page.fill(f'.overview [data-name="{index}"]', name)
        path = save_names(page, tmp_path)
        assert apply_flags(fit, names=path).names.tolist() == names
        rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        assert not [cell for row in rows for cell in row if cell.startswith(tuple("=+-@＋"))]


def test_names_of_merged_topics_apply_with_the_same_merge(page, open_report, tmp_path):
    (groups := tmp_path / "groups.csv").write_text("topic,name\n0,-war\n2,-war\n")
    open_report(apply_flags(fit := get_fit("dmr").named({3: "Kept"}), merge=groups))
    page.click("#rename")
    page.keyboard.type("Wars")
    renamed = apply_flags(fit, merge=groups, names=save_names(page, tmp_path))
    assert renamed.titles == ["-war Wars", "1", "3 Kept"]


def test_exported_topics_can_be_read_as_names(tmp_path):
    fit, names = get_fit("ctm"), ["=a", "'=a", "'b", ""]
    zoo.export(fit.named(names), get_corpus(), tmp_path)
    assert apply_flags(fit, names=tmp_path / "topics.csv").names.tolist() == names


def test_leaving_with_unsaved_names_asks_for_confirmation(page, open_report):
    open_report(get_fit("ctm"))
    page.click("#rename")
    page.keyboard.type("Trees")
    dialog_types = []
    page.on("dialog", lambda dialog: (dialog_types.append(dialog.type), dialog.accept()))
    page.reload()
    assert dialog_types == ["beforeunload"]


def test_keyboard_alone_reaches_and_operates_every_control(page, open_report):
    def tab_to(selector):
        for _ in range(150):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    open_report(get_fit("dmr"))
    tab_to("#rename")
    page.keyboard.press("Enter")
    page.keyboard.type("Trees")
    tab_to("#save-names")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert '"0","Trees"' in download.value.path().read_text("utf-8-sig")
    tab_to("zoo-topic-map")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#word-heading bdi") == "Topic 0 Trees"
    for menu, heading, expected in (
        ("#effect-select", ".effects:visible caption", "coin: b minus a"),
        ("#trend-select", "#trend-views h3:visible", "Mean share by year, for each"),
    ):
        tab_to(menu)
        page.keyboard.press("ArrowDown")
        assert page.inner_text(heading).startswith(expected)
    tab_to('[data-topic="0"]')
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    assert page.input_value("#topic:focus") == "0"
    tab_to("#show-more")
    page.keyboard.press("Enter")
    assert page.locator("#matches .document:nth-child(11):focus").count() == 1
