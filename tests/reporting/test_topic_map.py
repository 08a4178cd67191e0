"""The interactive topic map: its data, and its behaviour in Chromium."""

import numpy as np
import pytest
import xarray as xr

import simulate
import zoo
from tests.corpora import ROOT
from zoo import models
from zoo.core.arrays import normalise_rows
from zoo.core.errors import InputError
from zoo.evaluation.recovery import corpus_of
from zoo.inference.registry import EM
from zoo.reporting import rendering
from zoo.reporting.ldavis import compute_topic_map_data
from zoo.results.fit import Fit

pytest_plugins = ["tests.browser"]

SPECIAL_TEXTS = [
    "</script><script>window.ran=1</script>",
    "</template><img src=x onerror=window.ran=1>",
    "__proto__",
    "constructor",
    "<!-- font -->",
    "<!--<script>",
    "{{7*7}}\"'&amp;\\",
    "猫",
    "고양이",
]


def create_fit(phi, shares, words=None):
    """Return a point estimate with exactly these topics, for a corpus of 1,000 tokens a word."""
    topic_count, word_count = phi.shape
    words = words or [f"w{index}" for index in range(word_count)]
    labels = {"topic": np.arange(topic_count), "word": words}
    stored = xr.Dataset(
        {"phi": (("chain", "draw", "topic", "word"), phi[None, None])}, labels | {"document": [0]}
    )
    totals = {"topic_size": ("topic", shares), "word_count": ("word", np.full(word_count, 1000))}
    run = {"method": "em", "seed": 1}
    return Fit(zoo.LDA(k=topic_count), stored, xr.Dataset(), xr.Dataset(totals, labels), run)


def create_random_fit(topic_count, word_count, words=None):
    """Topics are smoothed counts of Zipf-distributed words, so that many probabilities tie."""
    rng = np.random.default_rng(1)
    rates = rng.gamma(0.2, 1, (topic_count, word_count)) * 2000 / np.arange(1, word_count + 1)
    phi = normalise_rows(rng.poisson(rates) + 0.01)
    return create_fit(phi, rng.dirichlet(np.full(topic_count, 3)), words)


def get_top_words(fit, weight):
    table = fit.top_words(30, relevance=weight)
    return table.groupby("topic", sort=False)["word"].agg(list).tolist()


def assert_rankings_match(fit, steps):
    data = compute_topic_map_data(fit)
    assert [topic["title"] for topic in data["topics"]] == fit.titles
    for step in steps:
        actual = [
            [data["words"][topic["words"][index]] for index in topic["rankings"][step]]
            for topic in data["topics"]
        ]
        assert actual == get_top_words(fit, step / 100), step


def get_displayed_words(page):
    return page.locator("#words .label").all_text_contents()


def get_displayed_shares(page):
    """Return the percentage in each row of the share panel, by the text before its colon."""
    labels = page.locator("#shares .label").all_text_contents()
    values = page.locator("#shares .value").all_text_contents()
    return {
        label.split(":")[0]: float(value.strip("<%"))
        for label, value in zip(labels, values, strict=True)
    }


def get_radii(locator):
    return np.array(
        locator.evaluate_all("(elements) => elements.map((circle) => circle.r.baseVal.value)")
    )


@pytest.fixture(scope="module")
def fit():
    return create_random_fit(5, 400).named({1: "Trade"})


@pytest.fixture
def open_map(page, tmp_path):
    def write_and_open_map(fit):
        zoo.write_ldavis(fit, path := tmp_path / "map.html")
        page.goto(path.as_uri())
        return path

    return write_and_open_map


@pytest.mark.parametrize("shape", [(1, 500), (2, 7), (1, 1), (6, 3000)], ids=str)
def test_rankings_equal_top_words_at_every_slider_value(shape):
    assert_rankings_match(create_random_fit(*shape), range(101))


@pytest.mark.parametrize(
    "name",
    [name for name in models.list_model_names() if EM.supports(models.find_model_class(name))],
)
def test_rankings_equal_top_words_for_each_model(name):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(1, **simulator.PRESETS["small"])
    model = models.find_model_class(name)(**sample.settings)
    assert_rankings_match(
        model.fit(corpus_of(sample), EM.name, starts=1, verbose=False), (0, 37, 100)
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/data/*.nc")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_saved_fit_is_displayed(path, page, open_map):
    open_map(fit := zoo.load(path))
    page.get_by_label("Next topic").click()
    assert get_displayed_words(page) == get_top_words(fit, 0.6)[0]
    assert ("averaged over time" in page.inner_text("header")) == fit.is_dynamic


@pytest.mark.slow
def test_slider_displays_the_ranking_of_each_value(fit, page, open_map):
    open_map(fit)
    page.click('.topic[data-index="1"]')
    assert page.inner_text("#word-heading bdi") == "Topic 1 Trade"
    page.press("#relevance", "Home")
    for step in range(101):
        assert get_displayed_words(page) == get_top_words(fit, step / 100)[1], step
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#relevance-value") == "1.00"


@pytest.mark.slow
def test_initial_view_has_salient_words_and_proportional_areas(fit, page, open_map):
    open_map(fit)
    joint = fit.topics.mul(fit.shares, axis=0)
    conditional = joint / joint.sum()
    saliency = joint.sum() * (conditional * np.log(conditional.div(fit.shares, axis=0))).sum()
    assert get_displayed_words(page) == saliency.nlargest(30).index.tolist()
    shares = fit.shares.sort_values(ascending=False)
    assert page.locator(".topic text").all_text_contents() == [fit.titles[i] for i in shares.index]
    np.testing.assert_allclose(
        normalise_rows(get_radii(page.locator(".topic circle")) ** 2), shares, 2e-3
    )


@pytest.mark.slow
def test_bars_compare_the_topic_count_with_the_corpus_count(fit, page, open_map):
    open_map(fit)
    page.select_option("#topic-select", "2")
    counts = 400_000 * fit.topics.mul(fit.shares, axis=0)[get_displayed_words(page)]
    for selector, expected in ((".topic-bar", counts.loc[2]), (".corpus-bar", counts.sum())):
        bars = page.locator(f"#words {selector}")
        widths = bars.evaluate_all(
            "(elements) => elements.map((bar) => parseFloat(bar.style.width))"
        )
        np.testing.assert_allclose(widths, 100 * expected / counts.sum().max(), 0.01)
    expected_text = f"{counts.iloc[2, 0]:,.0f} of {counts.iloc[:, 0].sum():,.0f}"
    assert page.locator("#words .value").first.inner_text() == expected_text


@pytest.mark.parametrize("action", ["hover", "focus", "click", "tap"])
@pytest.mark.slow
def test_word_distribution_is_displayed(action, fit, page, open_map):
    open_map(fit)
    word = get_displayed_words(page)[3]
    getattr(page.locator("#words .row").nth(3), action)()
    expected = normalise_rows((fit.topics[word] * fit.shares).to_numpy())
    order = [index for index in np.argsort(-expected) if expected[index] >= 0.005]
    shares = get_displayed_shares(page)
    assert sum(shares.values()) == pytest.approx(100, abs=0.3)
    shares.pop("Other topics", None)
    assert shares == pytest.approx({fit.titles[i]: 100 * expected[i] for i in order}, abs=0.051)
    areas = get_radii(page.locator("#word-markers circle")) ** 2
    np.testing.assert_allclose(areas / areas[0], expected[order] / expected.max(), atol=0.003)
    page.get_by_label("Next topic").click()
    is_pinned = action in ("click", "tap")
    assert page.inner_text("#share-heading") == (f"“{word}”" if is_pinned else "Topics")


@pytest.mark.slow
def test_keyboard_selects_pins_and_clears(fit, page, open_map):
    open_map(fit)
    salient_words = get_displayed_words(page)
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter", "ArrowLeft"):  # menu, two buttons, map
        page.keyboard.press(key)
    assert page.get_attribute('.topic[aria-pressed="true"]', "data-index") == "4"
    for key in ("Tab", "End", "Tab", "ArrowDown", "Enter"):  # slider, words
        page.keyboard.press(key)
    assert page.inner_text('#words [aria-pressed="true"] .label') == get_top_words(fit, 1)[4][1]
    page.keyboard.press("Escape")
    assert get_displayed_words(page) == salient_words
    assert page.locator("#word-markers circle").count() == 0


@pytest.mark.parametrize(
    "shares", [[1], [0.5, 0.5], [0.98, 0.01, 0.01, 0], np.linspace(1, 9, 200)], ids=len
)
@pytest.mark.slow
def test_every_circle_of_identical_topics_is_clickable(shares, page, open_map):
    open_map(create_fit(np.full((len(shares), 4), 0.25), np.array(shares, float)))
    selected = page.locator(".topic circle").evaluate_all(
        """(elements) => elements.map((circle) => {
          const root = circle.getRootNode();
          const { x, y } = new DOMPoint(circle.cx.baseVal.value, circle.cy.baseVal.value)
            .matrixTransform(circle.getScreenCTM());
          root.elementFromPoint(x, y).dispatchEvent(new MouseEvent("click", { bubbles: true }));
          return Number(root.getElementById("topic-select").value);
        })"""
    )
    assert selected == np.argsort(np.negative(shares), kind="stable").tolist()


def test_similar_topics_are_near_each_other():
    phi = normalise_rows(np.array([[9, 5, 1, 1], [1, 1, 9, 5], [8, 6, 1, 1], [1, 1, 8, 6]]))
    circles = compute_topic_map_data(create_fit(phi, np.ones(4)))["layout"]["circles"]
    centres = np.array([circle["centre"] for circle in circles])
    distances = np.linalg.norm(centres[:, None] - centres, axis=-1)
    assert distances.argsort()[:, 1].tolist() == [2, 3, 0, 1]


@pytest.mark.slow
def test_large_vocabulary_gives_a_small_file(tmp_path):
    zoo.write_ldavis(fit := create_random_fit(20, 100_000), path := tmp_path / "map.html")
    assert path.stat().st_size < 500_000
    assert_rankings_match(fit, (0, 1, 60))


@pytest.mark.slow
def test_class_labels_are_topic_ids(page, open_map):
    corpus = zoo.Corpus.from_tokens([["oak"], ["cod"]] * 3, {"label": ["森林", "__proto__"] * 3})
    open_map(zoo.NB(label="label").fit(corpus, "gibbs", verbose=False))
    page.locator(".topic", has_text="森林").click()
    assert page.inner_text("#word-heading bdi") == "Topic 森林"
    assert get_displayed_words(page) == ["oak", "cod"]


@pytest.mark.slow
def test_words_and_names_are_escaped(page, open_map):
    count = len(SPECIAL_TEXTS)
    open_map(create_random_fit(count, count, SPECIAL_TEXTS).named(SPECIAL_TEXTS))
    assert sorted(get_displayed_words(page)) == sorted(SPECIAL_TEXTS)
    for index, text in enumerate(SPECIAL_TEXTS):
        page.get_by_label("Next topic").click()
        assert page.text_content("#word-heading bdi") == f"Topic {index} {text}"
        page.locator("#words").get_by_text(text, exact=True).hover()
        assert page.text_content("#share-heading") == f"“{text}”"
    fonts = page.evaluate("document.fonts.ready.then((all) => [...all].map((font) => font.status))")
    assert fonts == ["loaded"]  # a font loads only if rendered text uses it


@pytest.mark.slow
def test_phone_width_has_no_overflow_and_shows_a_tapped_word(page, open_map):
    page.set_viewport_size({"width": 320, "height": 640})
    words = [f"{index}{'x' * 80}" for index in range(40)]
    open_map(create_random_fit(3, 40, words).named({0: "y" * 200}))
    page.tap('.topic[data-index="0"]')
    (row := page.locator("#words .row").nth(5)).tap()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    row_box, panel_box = row.bounding_box(), page.locator("#share-panel").bounding_box()
    assert row_box["y"] + row_box["height"] <= panel_box["y"] <= 641 - panel_box["height"]


@pytest.mark.slow
def test_two_maps_in_one_page_do_not_conflict(fit, page, tmp_path):
    other_fit = create_random_fit(2, 50)
    template = rendering.create_environment().from_string(
        '{% from "topic_map.html" import render_topic_map %}<meta charset="utf-8">'
        "{% for data in maps %}{{ render_topic_map(data) }}{% endfor %}"
    )
    html = template.render(maps=map(compute_topic_map_data, (fit, other_fit)))
    (path := tmp_path / "maps.html").write_text(html, "utf-8")
    page.goto(path.as_uri())
    first, second = page.locator("zoo-topic-map").all()
    second.locator('.topic[data-index="1"]').click()
    assert get_displayed_words(second) == get_top_words(other_fit, 0.6)[1]
    assert first.locator("#word-heading bdi").inner_text() == "Most salient words"
    assert page.evaluate("document.querySelector('[id]') === null && !window.createElement")


def test_path_instead_of_fit_is_rejected(tmp_path):
    with pytest.raises(InputError, match="fit must be a Fit, not str"):
        zoo.write_ldavis("fit.nc", tmp_path / "map.html")
