"""DMR's formulas: column names, levels, functions and dates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.corpora import FISH, TREES

ROWS = np.arange(24)
META = pd.DataFrame({"age": 20.5 + ROWS * 7 % 24, "district": np.minimum(ROWS // 7, 2) + 1})
DATES = pd.Series(pd.date_range("2020-01-03", periods=24, freq="17D"))


def make_corpus(meta):
    return zoo.Corpus.from_texts([TREES] * 11 + [FISH] * 13, meta)


def fit_formula(formula, meta=META, **settings):
    return zoo.DMR(k=2, covariates=formula, **settings).fit(make_corpus(meta), "em", verbose=False)


def reload_fit(fit, directory):
    fit.save(directory / "fit.nc")
    return zoo.load(directory / "fit.nc")


def get_comparisons(fit):
    return fit.effects()[["at", "against"]].drop_duplicates().to_numpy().tolist()


@pytest.mark.parametrize(
    ("formula", "comparisons"),
    [
        ("region", [["1", "3"], ["2", "3"]]),
        ("C(region)", [["1", "3"], ["2", "3"]]),
        ("C(region, contr.treatment)", [["1", "3"], ["2", "3"]]),
        ("C(region, contr.treatment(2))", [["3", "2"], ["1", "2"]]),
        ("C(region, contr.treatment(base='2'))", [["3", "2"], ["1", "2"]]),
    ],
)
def test_a_categoricals_order_and_reference_are_kept(formula, comparisons, tmp_path):
    meta = {"region": pd.Categorical(META["district"], [3, 9, 1, 2])}
    fit = fit_formula(formula, meta)
    loaded = reload_fit(fit, tmp_path)
    assert loaded.labels("term").tolist() == [f"{formula}[T.{at}]" for at, _ in comparisons]
    assert get_comparisons(loaded) == comparisons
    pd.testing.assert_frame_equal(loaded.effects(), fit.effects())
    new = zoo.Corpus.from_texts([FISH], {"region": [3]})
    np.testing.assert_allclose(loaded.transform(new), fit.transform(make_corpus(meta)).tail(1))


def test_a_reference_can_be_any_text_or_number():
    meta = META.assign(country=META["district"].map({1: "Chad", 2: "Côte d'Ivoire", 3: "Mali"}))
    fit = fit_formula("""C(country, contr.treatment("côte d'ivoire"))""", meta)
    assert get_comparisons(fit) == [["Chad", "Côte d'Ivoire"], ["Mali", "Côte d'Ivoire"]]
    assert get_comparisons(fit_formula("C(district, contr.treatment(3))")) == [[1, 3], [2, 3]]
    with pytest.raises(zoo.InputError, match="'Peru' .* not a level of column 'country'"):
        fit_formula("C(country, contr.treatment('Peru'))", meta)


@pytest.mark.parametrize(
    ("formula", "term_count"),
    [
        ("bs(age, df=5)", 5),
        ("bs(age, df=4, degree=2, extrapolation='clip')", 4),
        ("cr(age, df=5)", 5),
        ("cr(age, df=5, constraints='center')", 5),
        ("cc(age, df=4)", 4),
        ("cc(age, df=4, lower_bound=20, upper_bound=44)", 4),
        ("C(district) * cr(age, df=2)", 8),
        ("poly(age, 2)", 2),
        ("poly(age, degree=3)", 3),
        ("age + I(age ** 2) + I(age > 30)", 3),
        ("I(district == 2) + {age * .5}", 2),
        *((f"{name}(age / 10)", 1) for name in ("log", "log2", "log10", "exp", "center", "scale")),
    ],
)
@pytest.mark.slow
def test_every_function_fits_and_keeps_its_state(formula, term_count, tmp_path):
    fit = fit_formula(formula)
    loaded, corpus = reload_fit(fit, tmp_path), make_corpus(META)
    assert len(loaded.labels("term")) == term_count
    np.testing.assert_allclose(loaded.transform(corpus.select([4])), fit.transform(corpus).loc[[4]])
    np.testing.assert_allclose(loaded.transform(corpus), fit.proportions, atol=0.01)
    assert loaded.effects()["mean"].abs().max() > 0


@pytest.fixture(scope="module", params=["{}", "C({})", "poly({}, 2)"])
def plain_fit(request):
    return request.param, fit_formula(request.param.format("x"), {"x": META["district"]})


@pytest.mark.parametrize(
    "formula_name",
    [
        *("topic", "mean", "lower", "class", "lambda", "C", "poly", "np", "at", "owner's", "年齢"),
        *("`vote share`", "`vote.share`", "`owner's mother's age`", "`a (b) + $c$`", "`_alias0_`"),
    ],
)
@pytest.mark.slow
def test_a_columns_name_does_not_change_the_result(plain_fit, formula_name):
    (template, plain), name = plain_fit, formula_name.strip("`")
    fit = fit_formula(template.format(formula_name), {name: META["district"]})
    assert fit.labels("term").tolist() == [term.replace("x", name) for term in plain.labels("term")]
    pd.testing.assert_frame_equal(fit.effects(), plain.effects().assign(covariate=name))
    assert fit.contrast({name: 1}, {name: 2}).equals(plain.contrast({"x": 1}, {"x": 2}))
    label = f"at_{name}" if name in ("topic", "mean", "lower") else name
    expected = plain.expected_shares({"x": [1, 3]}).rename(columns={"x": label})
    pd.testing.assert_frame_equal(fit.expected_shares({name: [1, 3]}), expected)


@pytest.mark.parametrize("name", ["topic", "mean", "age..years.", "owner's $ or $"])
@pytest.mark.slow
def test_exports_and_plots_show_the_effects_of_any_column(name, tmp_path):
    meta = {name: META["age"]}
    fit = fit_formula(f"`{name}`" if " " in name else name, meta)
    zoo.export(reload_fit(fit, tmp_path), make_corpus(meta), tmp_path / "tables")
    exported, expected = pd.read_csv(tmp_path / "tables" / "effects.csv"), fit.effects()["mean"]
    assert set(exported["covariate"]) == {name}
    np.testing.assert_allclose(exported["mean"], expected, atol=1e-5)
    plotted_means = zoo.plots.effects(fit).axes[0].collections[-1].get_offsets()[:, 0]
    np.testing.assert_allclose(plotted_means, np.sort(expected))


def test_effects_of_dates_are_labelled_with_dates(tmp_path):
    fit = reload_fit(fit_formula("date", {"date": DATES.dt.strftime("%d/%m/%Y")}), tmp_path)
    format_1 = replace(fit, record=fit.record.drop_vars("column_formats_covariates"))
    assert get_comparisons(fit) == get_comparisons(format_1) == [["2020-10-18", "2020-04-14"]]
    assert "2020-10-18 against 2020-04-14" in zoo.plots.effects(fit).axes[0].get_title()
    expected = fit.effects()["mean"]
    for at in ("2020-10-18", "18/10/2020", pd.Timestamp("2020-10-18"), 2020.797):
        table = fit.contrast({"date": at}, {"date": "2020-04-14"})
        np.testing.assert_allclose(table["mean"], expected, atol=1e-3)
    shares = [fit.expected_shares({"date": day})["mean"] for day in ("03/04/2020", "2020-04-03")]
    assert shares[0].equals(shares[1])


def test_date_order_resolves_an_ambiguous_covariate():
    meta = {"date": [f"{row % 12 + 1:02}/03/2020" for row in ROWS]}
    with pytest.raises(zoo.InputError, match="date_order"):
        fit_formula("date", meta)
    fit = fit_formula("date", meta, date_order="dmy")
    assert get_comparisons(fit) == [["2020-03-09", "2020-03-04"]]


@pytest.mark.parametrize(
    ("at", "message"),
    [
        ({"age": "old"}, "'age' holds 'old' among the values given"),
        ({"age": [25, 30]}, "one value for each covariate"),
        ({"age": []}, "at least one value"),
        ({"height": 2}, "no column 'height'"),
    ],
)
def test_invalid_values_in_a_contrast_are_rejected(at, message):
    with pytest.raises(zoo.InputError, match=message):
        fit_formula("age").contrast(at, {"age": 30})


@pytest.mark.parametrize(
    "formula",
    [
        "I(__import__('os'))",
        "{age.__class__}",
        "I(contr.treatment.__class__)",
        "C(age, contr.treatment(print(1)))",
        "C(age, contr.sum)",
        "I(lambda: age)",
        "I(I('a') * 9999) + age",
        "I(age + f'{print(1)}')",
        "I(age[0])",
        "scale(age, _state=age)",
        "age + _alias0_(age)",
    ],
)
def test_a_formula_cannot_execute_arbitrary_python(formula):
    with pytest.raises(zoo.InputError, match="formula"):
        zoo.DMR(covariates=formula)


def test_effects_evaluate_the_formula_once_for_all_levels(monkeypatch):
    fit, row_counts = fit_formula("site", {"site": [f"s{row // 2}" for row in ROWS]}), []
    build_matrix = zoo.data.design.Design.build_matrix

    def count_rows(design, table):
        row_counts.append(len(table))
        return build_matrix(design, table)

    monkeypatch.setattr(zoo.data.design.Design, "build_matrix", count_rows)
    assert len(fit.effects()) == 11 * 2
    assert row_counts == [12]
