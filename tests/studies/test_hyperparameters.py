"""Calibration and studies that draw the hyperparameters from their priors."""

from dataclasses import fields, replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import zoo
from simulate import rtm
from tests.corpora import ROOT
from zoo import models
from zoo.core.hyperpriors import ALPHA_PRIOR, BETA_PRIOR
from zoo.studies import calibration, hyperparameters
from zoo.studies.ranks import compute_ranks

NOISY_PATH = ROOT / "examples" / "noisy.py"
GIBBS_OPTIONS = {"replicates": 60, "draws": 100, "iterations": 400, "starts": 1, "verbose": False}


@pytest.fixture
def build_calibration_case(monkeypatch):
    """Return a function that gives the case that `calibrate` would run."""

    def raise_case(cases, options):
        raise StopIteration(*cases)

    def build_case(model, **values):
        with pytest.raises(StopIteration) as stopped:
            zoo.calibrate(model, **values)
        return stopped.value.value

    monkeypatch.setattr(calibration, "run_cases", raise_case)
    return build_case


def write_noisy_variant(directory, *replacements):
    text = NOISY_PATH.read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (directory / "noisy.py").write_text(text)
    return directory / "noisy.py"


@pytest.mark.parametrize("name", [*models.list_model_names(), NOISY_PATH])
def test_every_learned_setting_is_drawn_and_left_learned(build_calibration_case, name):
    case = build_calibration_case(name)
    (first, _, model), (second, _, _) = case.build_replicate(1), case.build_replicate(2)
    learned_names = {setting.name for setting in fields(model) if setting.default is None}
    learned_names &= {quantity.name for quantity in model.quantities}
    assert learned_names
    for learned_name in learned_names:
        assert not model.is_fixed(learned_name)
        assert np.all(first.truth[learned_name] != second.truth[learned_name])
    if "alpha" in learned_names:
        assert len(set(first.truth["alpha"])) == len(first.truth["phi"])


def test_samples_follow_the_drawn_hyperpriors(build_calibration_case):
    case = build_calibration_case("lda", docs=200, words=400)
    truths = [case.build_replicate(seed)[0].truth for seed in range(100)]
    for prior in (ALPHA_PRIOR, BETA_PRIOR):
        scores = np.log([truth[prior.name] / prior.median for truth in truths]) / prior.log_sd
        assert stats.kstest(scores.ravel(), "norm").pvalue > 0.001
    for truth in truths:
        expected_mean = truth["alpha"] / truth["alpha"].sum()
        np.testing.assert_allclose(truth["theta"].mean(axis=0), expected_mean, atol=0.15)
    evenness = [np.sqrt(truth["phi"]).mean() for truth in truths]
    assert stats.spearmanr(evenness, [truth["beta"] for truth in truths]).statistic > 0.95


def test_a_given_concentration_stays_fixed(build_calibration_case):
    sample, _, model = build_calibration_case("lda", alpha=0.7).build_replicate(1)
    assert model.alpha == 0.7 and "alpha" not in sample.truth
    assert model.beta is None and "beta" in sample.truth


@pytest.mark.parametrize(
    ("name", "setting", "drawn_name"),
    [("ctm", "spread", "shares"), ("gap", "rate", "x"), ("annotation", "relevance", "phi")],
)
def test_a_given_scale_leaves_the_other_prior_draws(
    build_calibration_case, name, setting, drawn_name
):
    case = build_calibration_case(name, **{setting: 0.4})
    (first, _, model), (second, _, _) = case.build_replicate(1), case.build_replicate(2)
    assert getattr(model, setting) == 0.4 and np.all(first.truth[setting] == 0.4)
    assert not np.allclose(first.truth[drawn_name], second.truth[drawn_name])


def test_a_simulator_may_draw_from_its_own_hyperprior(build_calibration_case, tmp_path):
    path = write_noisy_variant(
        tmp_path,
        ('known.get("alpha", np.full(k, alpha))', "alpha := rng.gamma(2, 1 / 4, k)"),
        ('"alpha": alpha, ', ""),
        ("truth = {", 'truth = {"alpha": alpha, '),
    )
    case = build_calibration_case(path)
    assert case.hyperparameter_shapes == {"beta": ()} and case.build_replicate(1)[2].alpha is None


def test_a_concentration_that_the_simulator_ignores_stays_fixed(build_calibration_case, tmp_path):
    path = write_noisy_variant(tmp_path, ('known.get("alpha",', '{}.get("alpha",'))
    with pytest.warns(zoo.ZooWarning, match="alpha is not drawn from its hyperprior"):
        case = build_calibration_case(path)
    assert case.hyperparameter_shapes == {"beta": ()} and case.build_replicate(1)[2].alpha == 0.3


def test_a_rejected_corpus_rejects_its_concentrations():
    sizes = rtm.PRESETS["tiny"]
    assert any(rtm.simulate(seed, **sizes).rejection_count for seed in range(20))
    for seed in range(20):
        sample = hyperparameters.simulate_from_hyperpriors(rtm, seed, sizes, {"alpha": (2,)})
        assert sample.rejection_count == 0


def test_underflow_does_not_order_the_ranks(build_calibration_case):
    sample, corpus, model = build_calibration_case("lda").build_replicate(1)
    draws = {name: np.repeat(value[None], 100, axis=0) for name, value in sample.truth.items()}
    sample.truth["phi"][:, 0], draws["phi"][..., 0] = 0, 1e-40
    fit = SimpleNamespace(
        model=model,
        run={"seed": 1},
        mean=sample.truth.get,
        select_draws=lambda name, _: draws[name],
    )
    assert compute_ranks(fit, sample, corpus) == {}


def test_nuts_has_a_fixed_number_of_draws(build_calibration_case):
    assert build_calibration_case("lda").options["draws"] == 1000
    assert build_calibration_case("lda", draws=200).options["draws"] == 200


@pytest.mark.slow
def test_calibration_rejects_shifted_hyperpriors(in_process, monkeypatch):
    for prior in (ALPHA_PRIOR, BETA_PRIOR):
        # E[log x] is larger by 1 under gamma(2, 4) than under gamma(1, 4).
        shifted = replace(prior, median=prior.median * np.e)
        monkeypatch.setitem(hyperparameters.HYPERPRIORS, prior.name, shifted)
    # Small corpora leave the posterior near the prior, so 60 replicates suffice.
    verdict = zoo.calibrate("lda", "gibbs", docs=4, words=4, **GIBBS_OPTIONS).verdict
    assert "alpha: largest (the draws run low)" in verdict and "beta (the draws run low)" in verdict


@pytest.mark.slow
def test_a_study_scores_the_drawn_hyperparameters(in_process):
    options = GIBBS_OPTIONS | {"replicates": 3, "preset": "tiny"}
    study = zoo.study("lda", "gibbs", true_priors=True, draw_hyperparameters=True, **options)
    intervals = study.table.set_index("quantity")["intervals"]
    assert (intervals["alpha"], intervals["beta"]) == (6, 3)
