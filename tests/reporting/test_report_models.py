"""The parts of the report and of the printed results that only some models have."""

import re

import numpy as np
import pytest

import zoo
from tests.reporting.fixtures import MARKUP, find_topic, get_content_fit, get_corpus
from zoo.cli.printing import format_as_text

pytest_plugins = ["tests.browser"]
pytestmark = pytest.mark.slow


def test_wording_by_level_is_shown_as_ratios(page, open_report):
    fit, corpus = get_content_fit()
    open_report(fit, corpus)
    topic, table = find_topic(fit, "elm"), fit.content_words().set_index(["topic", "level", "rank"])
    levels = page.locator(f"#topic-{topic} .wording").all()
    for element, level, word in zip(levels, (MARKUP, "left"), ("oak", "pine"), strict=True):
        assert element.locator("caption").inner_text() == level
        ratio = np.exp(table.loc[(topic, level, 1), "mean"])
        assert element.locator("tr").first.inner_text().split()[:2] == [word, f"×{ratio:.1f}"]
    assert "left favours “pine”" in page.inner_text("#findings")
    assert page.locator("#effects").count() == 0  # the model has no covariates
    assert re.search(rf"^ +{topic} +left pine ", format_as_text(fit, corpus, None, 3), re.M)


@pytest.mark.filterwarnings("ignore::zoo.ZooWarning")
def test_keyword_tables_follow_their_figure_and_a_rename(page, open_report):
    model = zoo.LDA(k=4, keywords={"trees": ["oak", "elm", "yew"], "fish": ["cod"]})
    open_report(model.fit(get_corpus(), "em", verbose=False))
    assert "yew" in page.inner_text("#trust")  # a keyword that no document has
    assert page.locator("#model + .scrollable img").evaluate("(image) => image.naturalWidth") > 0
    assert page.locator("summary").all_inner_texts() == [
        "Table: keyword mass",
        "Table: keyword ranks",
    ]
    page.click("#rename")
    page.keyboard.type("Woodland")
    assert page.locator("details td").first.text_content().strip() == "trees: Woodland"
