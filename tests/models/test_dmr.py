import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simulate.dmr
import zoo
from tests import oracle
from tests.corpora import DENSE, FISH, TREES
from tests.models.test_keyword_density import compute_keyword_log_prior

META = pd.DataFrame(
    {
        "party": ["green"] * 5 + ["blue", "green"] + ["blue"] * 5,
        "age": 20.5 + np.arange(12) * 7 % 12,
    }
)


def fit_dmr(formula="party + age", method="em", meta=META):
    corpus = zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6, meta)
    return zoo.DMR(k=2, covariates=formula).fit(corpus, method, verbose=False)


@pytest.mark.stan
@pytest.mark.parametrize("keywords", [None, {"first": ["0", "2"]}])
def test_density_matches_dirichlets_and_enumeration(keywords):
    model = zoo.DMR(k=2, covariates="x", effect_scale=0.7, keywords=keywords)
    data = model.stan_data(zoo.Corpus.from_counts(DENSE, meta={"x": [3, 5, 5, 3]}))

    def compute_log_density(beta_raw, weights_raw, theta_raw, phi_raw, keyword_raw):
        level, effect = data["weights_start"] + data["weights_start_sd"] * weights_raw
        alpha = np.exp(level + np.outer([-0.5, 0.5, 0.5, -0.5], effect))
        theta, total = oracle.transform_dirichlet_rows(data, "theta", theta_raw, alpha)
        phi, phi_density = oracle.transform_topics(data, beta_raw, phi_raw)
        total += (stats.norm.logpdf(level, np.log(0.3)) + stats.norm.logpdf(effect, 0, 0.7)).sum()
        beta = oracle.transform_positive(data, "beta", beta_raw, 0.1)[0]
        total += compute_keyword_log_prior(data, phi, beta, keyword_raw)
        return total + phi_density + oracle.compute_word_log_likelihood(DENSE, theta, phi)

    shapes = {"beta_raw": 1, "weights_raw": (2, 2), "theta_raw": (4, 2), "phi_raw": (2, 4)}
    oracle.assert_same_density(
        model, data, shapes | {"keyword_raw": data["M"]}, compute_log_density
    )


@pytest.mark.slow
def test_keyword_topics_are_recovered_under_their_names():
    sample = simulate.dmr.simulate(1, **simulate.dmr.PRESETS["keywords"])
    corpus = zoo.corpus_of(sample)
    fit = zoo.DMR(**sample.settings).fit(corpus, verbose=False)
    assert zoo.check_recovery(fit, corpus, sample.truth).passed
    assert fit.effects()["topic"].tolist()[:5] == [*sample.settings["keywords"], "3", "4"]
    assert fit.keyword_mass()["kept"].all()


@pytest.mark.stan
def test_effects_by_advi_are_differences_of_mean_proportions_with_sampling_error():
    fit = fit_dmr("party", "advi")
    trees = fit.topics["oak"].idxmax()
    theta, is_green = fit.select_draws("theta", 1000)[..., trees], META["party"] == "green"
    differences = theta[:, is_green].mean(axis=1) - theta[:, ~is_green].mean(axis=1)
    contrast = fit.contrast({"party": "green"}, {"Party": "blue"}, level=0.95)
    pd.testing.assert_frame_equal(fit.effects(0.95)[contrast.columns], contrast)
    mean, lower, upper = contrast.loc[trees, ["mean", "lower", "upper"]]
    assert mean == pytest.approx(differences.mean(), abs=1e-5)
    assert lower < mean < upper and upper - lower > 2 * np.ptp(
        np.quantile(differences, [0.025, 0.975])
    )
    no_change = fit.contrast({"party": "blue"}, {"party": "blue"})
    assert no_change[["lower", "upper"]].isna().all(axis=None)


def test_a_saved_fit_keeps_its_levels_and_knots(tmp_path):
    fit = fit_dmr("party * bs(age, df=3)")
    fit.save(tmp_path / "fit.nc")
    loaded, at = zoo.load(tmp_path / "fit.nc"), {"party": ["blue", "green"], "age": [21, 25, 30]}
    assert len(fit.labels("term")) == 7 and len(fit.expected_shares(at)) == 12
    pd.testing.assert_frame_equal(loaded.expected_shares(at), fit.expected_shares(at))
    new = zoo.Corpus.from_texts(["oak cod"] * 12, META)
    pd.testing.assert_frame_equal(loaded.transform(new.select([4])), fit.transform(new).loc[[4]])
    assert fit.effects()[["covariate", "at"]].drop_duplicates().to_numpy().tolist() == [
        ["age", 28.5],
        ["party", "green"],
    ]


def test_fit_is_invariant_to_covariate_units_and_format():
    baseline = fit_dmr("party * age")
    rescaled = fit_dmr("party * age", meta=META.assign(age=1e6 + 1000 * META["age"]))
    np.testing.assert_allclose(rescaled.proportions, baseline.proportions, atol=1e-5)
    text_meta = {"PARTY": " " + META["party"], "Age": META["age"].astype(str).str.replace(".", ",")}
    assert fit_dmr("party * age", meta=text_meta).proportions.equals(baseline.proportions)


def test_dates_are_in_years_and_levels_are_case_insensitive():
    years = 2000 + np.arange(12) * 7 % 12
    text_meta = {"party": [*META["party"][:-1], "BLUE"], "age": [f"{year}-07-01" for year in years]}
    date_fit, year_fit = fit_dmr(meta=text_meta), fit_dmr(meta=META.assign(age=years))
    np.testing.assert_allclose(
        date_fit.mean("coefficients"), year_fit.mean("coefficients"), atol=0.01
    )


def test_transform_uses_new_documents_covariates():
    fit = fit_dmr("party")
    new = fit.transform(zoo.Corpus.from_texts(["oak cod"] * 2, {"party": ["green", "blue"]}))
    assert new[fit.topics["oak"].idxmax()].diff()[1] < -0.02
    with pytest.raises(zoo.InputError, match="'party' holds 'red' for document 0"):
        fit.transform(zoo.Corpus.from_texts(["oak"], {"party": ["red"]}))


@pytest.mark.parametrize(
    ("formula", "column", "message"),
    [
        ("x", [1, 2, 3, None, *range(8)], "'x' is blank for document 3"),
        ("x", [1, 2, 3, "old", *range(8)], "'x' holds 'old' for document 3"),
        ("party + x", META["party"] == "blue", r"x\[T.True\] is constant, or follows"),
        ("x", ["same"] * 12, "a covariate that varies"),
        ("log(x)", range(12), r"log\(x\) is not finite for document 0"),
        ("height", range(12), "no column 'height'"),
        ("age ~ x", range(12), "right-hand side"),
        ("x - 1", range(12), "keeps its intercept"),
        (f"(({' + '.join('abcdefghijklmnopqrst')})**4)**4", range(12), "more than 500 terms"),
        ("x + (", range(12), "Cannot read the formula"),
    ],
)
def test_invalid_covariates_are_rejected_by_name(formula, column, message):
    with pytest.raises(zoo.InputError, match=message):
        fit_dmr(formula, meta=META.assign(x=list(column)))


@pytest.mark.parametrize(
    "formula",
    [
        "print(age)",
        "np.load(age)",
        "I(age.real)",
        "I([x for x in age])",
        "I(9**9**9)",
        f"I({'(' * 40}9{'**4)' * 40})",
        "bs(age, df=99999)",
    ],
)
def test_formula_rejects_arbitrary_code(formula):
    with pytest.raises(zoo.InputError, match="may use only"):
        zoo.DMR(covariates=formula)
