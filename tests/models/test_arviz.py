"""`Fit.to_arviz`: its groups, its refusals, and ArviZ's LOO on them."""

import pickle
from dataclasses import dataclass, replace

import arviz_stats
import numpy as np
import pytest
import xarray as xr

import simulate
import zoo
from simulate import lda
from zoo import kit, models
from zoo.models import _arviz

DATA_GROUPS = {"observed_data", "log_likelihood", "posterior_predictive"}
GIBBS_OPTIONS = {"chains": 2, "draws": 10, "iterations": 200, "starts": 1, "verbose": False}

pytestmark = pytest.mark.filterwarnings("ignore::zoo.ZooWarning")


@pytest.fixture(scope="module")
def corpus():
    """Document 3 is empty, and document 5 is a copy of document 4."""
    counts = lda.simulate(**lda.PRESETS["small"]).counts.toarray()
    counts[3], counts[5] = 0, counts[4]
    return zoo.Corpus.from_counts(counts)


@pytest.fixture(scope="module")
def fit(corpus):
    return zoo.LDA(k=3).fit(corpus, "gibbs", **GIBBS_OPTIONS)


def test_a_small_fit_has_every_group(fit, corpus):
    tree = fit.to_arviz()
    assert set(tree.children) == {"posterior", *DATA_GROUPS} and not tree.attrs
    np.testing.assert_array_equal(tree["observed_data"]["counts"], corpus.counts.toarray())
    assert tree["posterior_predictive"]["counts"].shape == (2, 10, 30, 24)
    assert tree["log_likelihood"]["document"].values.tolist() == corpus.ids.delete(3).tolist()
    assert "log_likelihood" not in fit.to_arviz(log_likelihood=False).children


def test_a_saved_or_pickled_fit_needs_the_corpus(fit, corpus, tmp_path):
    fit.save(tmp_path / "fit.nc")
    for restored in (zoo.load(tmp_path / "fit.nc"), pickle.loads(pickle.dumps(fit))):
        assert set(restored.to_arviz().children) == {"posterior"}
        with pytest.raises(zoo.InputError, match="Pass them as corpus"):
            restored.to_arviz(log_likelihood=True)
        tree = restored.to_arviz(corpus.select(np.arange(30)[::-1]))
        for group in DATA_GROUPS:
            xr.testing.assert_allclose(tree[group].dataset, fit.to_arviz()[group].dataset)


def test_invalid_arguments_are_refused(fit, corpus):
    for other in (corpus.select(slice(1, None)), corpus.with_counts(2 * corpus.counts)):
        with pytest.raises(zoo.InputError, match="exactly the documents that were fitted"):
            fit.to_arviz(other)
    with pytest.raises(zoo.InputError, match="must be True, False or None"):
        fit.to_arviz(log_likelihood="no")


def test_a_slow_group_needs_a_request(fit, monkeypatch):
    monkeypatch.setattr(_arviz, "MAX_DEFAULT_SECONDS", 0)
    tree = fit.to_arviz(posterior_predictive=True)
    assert DATA_GROUPS - set(tree.children) == {"log_likelihood"}
    assert "Pass log_likelihood=True" in tree.attrs["log_likelihood_omitted"]


@pytest.mark.parametrize("group", ["log_likelihood", "posterior_predictive"])
@pytest.mark.parametrize(
    ("model", "method", "cause"),
    [
        (zoo.LDA(k=3), "bootstrap", "no posterior draws"),
        (zoo.GaP(k=3), "em", "no posterior draws"),
        (zoo.LDA(k=3), "cvb0", "withholds the intervals of phi"),
    ],
)
def test_a_fit_without_valid_draws_is_refused(corpus, model, method, cause, group):
    fit = model.fit(corpus, method, starts=1, verbose=False)
    assert set(fit.to_arviz().children) == {"posterior", "observed_data"}
    with pytest.raises(zoo.InputError, match=cause):
        fit.to_arviz(**{group: True})


def test_documents_that_were_only_folded_in_are_refused(fit):
    added = zoo.Corpus.from_counts(np.arange(48).reshape(2, 24), fit.vocab, ids=["a", "b"])
    updated = fit.update(added, how="alone", verbose=False)
    assert 'how="all"' in updated.to_arviz().attrs["log_likelihood_omitted"]


def test_merging_topics_keeps_the_log_likelihood(fit):
    tree = fit.merge_topics({"both": [0, 1]}).to_arviz()
    assert tree["posterior"].sizes["topic"] == 2
    assert tree["log_likelihood"].dataset.equals(fit.to_arviz()["log_likelihood"].dataset)


def test_a_users_model_has_only_its_own_log_likelihood(fit):
    @dataclass(frozen=True)
    class Custom(kit.Admixture):
        pass

    custom = replace(fit, model=Custom(k=3))
    assert set(custom.to_arviz().children) == {"posterior", "observed_data"}
    assert "posterior_predictive" in custom.to_arviz(posterior_predictive=True).children
    with pytest.raises(zoo.InputError, match="Generate log_lik"):
        custom.to_arviz(log_likelihood=True)
    log_lik = np.log(fit.posterior["theta"].max("topic"))
    tree = replace(custom, stored=fit.stored.assign(log_lik=log_lik)).to_arviz()
    np.testing.assert_array_equal(tree["log_likelihood"]["log_lik"], np.delete(log_lik, 3, axis=2))


@pytest.mark.slow
@pytest.mark.parametrize("name", models.list_model_names())
def test_every_model_has_every_group(name):
    simulator = simulate.find_simulator(name)
    sample = simulator.simulate(**simulator.PRESETS["small"] | {"docs": 32})
    settings = sample.settings | {"wslda": {"weight": 0}, "dba": {"weight": 1}}.get(name, {})
    model = models.find_model_class(name)(**settings)
    method = "em" if "em" in model.methods else "gibbs"
    options = GIBBS_OPTIONS if method == "gibbs" else {"starts": 1, "verbose": False}
    fit = model.fit(zoo.corpus_of(sample), method, **options)
    # The groups depend only on the quantities, so no Stan program is needed.
    tree = replace(fit, run=fit.run | {"method": "nuts"}).to_arviz()
    assert set(tree.children) >= DATA_GROUPS
    tokens = tree["observed_data"]["counts"].sum().item()
    token_mean = tree["log_likelihood"]["words"].sum("document").mean() / tokens
    assert -np.log(len(fit.vocab)) < token_mean < 0


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_loo_is_reliable_and_does_not_reward_surplus_topics():
    corpus = zoo.corpus_of(lda.simulate(k=3, docs=100, words=24, length=50))
    options = GIBBS_OPTIONS | {"draws": 400, "iterations": 3200}
    scores = {
        f"k={k}": arviz_stats.loo(
            zoo.LDA(k=k).fit(corpus, "gibbs", **options).to_arviz(posterior_predictive=False),
            pointwise=True,
        )
        for k in (2, 3, 6)
    }
    assert (scores["k=3"].pareto_k > 0.7).mean() < 0.1
    assert scores["k=2"].elpd + 100 < scores["k=6"].elpd < scores["k=3"].elpd + 2
    assert arviz_stats.compare(scores).index[-1] == "k=2"
