"""The rounds of NUTS: with simulated chains and a simulated clock, and then with CmdStan."""

from dataclasses import replace

import numpy as np
import pytest
from cmdstanpy.stanfit.metadata import InferenceMetadata
from scipy.signal import lfilter

import zoo
from tests.corpora import ROOT
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options
from zoo.inference.result import Posterior
from zoo.inference.stan import extension
from zoo.inference.stan.chains import StanChains
from zoo.inference.stan.output import read_last_states
from zoo.inference.stan.programs import get_executable
from zoo.inference.stan.session import open_session
from zoo.kit import PHI
from zoo.models import find_model_class

TOPICS = np.eye(3) + 1


class SimulatedChains:
    """Four AR(1) chains around `TOPICS`. An iteration takes 0.01 seconds."""

    dimension = TOPICS.size

    def __init__(self, rho, min_adapt_delta=0, offset=0, get_order=lambda round_index: [0, 1, 2]):
        self.rho, self.min_adapt_delta, self.offset = rho, min_adapt_delta, offset
        self.get_order = get_order  # of the last chain's topics
        self.rng, self.rounds, self.seconds = np.random.default_rng(1), [], 0.0
        self.state = self.rng.normal(size=(4, 1, 3, 3))

    def sample_round(self, settings):
        rho = self.rho**settings.thin
        noise = self.rng.normal(size=(4, settings.draws, 3, 3)) * np.sqrt(1 - rho**2)
        values, _ = lfilter([1], [1, -rho], noise, axis=1, zi=rho * self.state)
        self.state = values[:, -1:]
        phi = TOPICS + 0.01 * values
        phi[0] += self.offset
        phi[3] = phi[3][:, self.get_order(len(self.rounds))]
        first_iteration = sum(previous.iteration_count for previous in self.rounds)
        iterations = first_iteration + settings.warmup + settings.thin * np.arange(settings.draws)
        is_second_draw = np.tile(np.arange(settings.draws) == 1, (4, 1))
        sampler = {
            "iteration": np.tile(iterations, (4, 1)),
            "diverging": is_second_draw & (settings.adapt_delta < self.min_adapt_delta),
            "reached_max_treedepth": is_second_draw,
        }
        self.rounds.append(settings)
        self.seconds += 0.01 * settings.iteration_count
        return Posterior({"phi": phi}, sampler)


@pytest.fixture
def run_rounds(two_themes, monkeypatch):
    def run(chains, is_exchangeable=False, **options):
        monkeypatch.setattr(extension, "perf_counter", lambda: chains.seconds)
        plan = plan_job(zoo.LDA(k=3), two_themes, "nuts", Options(**options)).plan
        return extension.sample_until_converged(chains, plan, [PHI], is_exchangeable)

    return run


def test_chains_that_mix_run_one_round(run_rounds):
    summary = run_rounds(SimulatedChains(0.5)).summary
    assert (summary["stop_reason"], summary["total_iterations"]) == ("mixed", 1150)


def test_slow_chains_double_and_keep_evenly_spaced_draws(run_rounds, capsys):
    posterior = run_rounds(chains := SimulatedChains(0.985))
    summary, thin = posterior.summary, posterior.summary["thin"]
    assert summary["stop_reason"] == "mixed" and thin >= 4
    assert posterior.draws["phi"].shape == (4, 1000, 3, 3)
    assert (posterior.sampler["iteration"] == 150 + thin * np.arange(1000)).all()
    assert summary["total_iterations"] == 150 + 1000 * thin
    assert summary["tree_depth_hits"] == 4 * len(chains.rounds)  # including those thinned away
    assert summary["checked_transitions"] == 2000 * (len(chains.rounds) + 1)
    assert "Doubling the chains: expect about 10 seconds more" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"draws": 1000}, {"time_budget": 0}])
def test_a_fixed_length_is_never_extended(run_rounds, options):
    posterior = run_rounds(SimulatedChains(0.985, min_adapt_delta=0.9), **options)
    assert (posterior.summary["stop_reason"], posterior.summary["rounds"]) == ("fixed_length", 1)


def test_no_round_starts_that_would_exceed_the_budget(run_rounds):
    summary = run_rounds(chains := SimulatedChains(0.985), time_budget=40).summary
    assert summary["stop_reason"] == "time_budget" and chains.seconds == pytest.approx(21.5)


def test_the_default_budget_grows_with_the_first_round(run_rounds):
    assert run_rounds(SimulatedChains(0)).summary["time_budget"] == 120
    assert run_rounds(SimulatedChains(0), warmup=9000).summary["time_budget"] == pytest.approx(400)


def test_divergences_discard_the_draws_and_raise_adapt_delta(run_rounds):
    posterior = run_rounds(chains := SimulatedChains(0, min_adapt_delta=0.95))
    assert [settings.adapt_delta for settings in chains.rounds] == [0.7, 0.9, 0.97]
    assert posterior.sampler["iteration"].min() == 1150 + 1300 + 300
    expected = {"adapt_delta": 0.97, "discarded_divergences": 8, "checked_transitions": 4000}
    assert expected.items() <= posterior.summary.items()


def test_frequent_divergences_skip_an_adapt_delta(run_rounds):
    run_rounds(chains := SimulatedChains(0, min_adapt_delta=0.95), draws=400, time_budget=600)
    assert [settings.adapt_delta for settings in chains.rounds] == [0.7, 0.97]


@pytest.mark.parametrize(("budget", "reason"), [(120, "max_adapt_delta"), (20, "time_budget")])
def test_divergences_that_remain_are_stored(run_rounds, budget, reason):
    posterior = run_rounds(SimulatedChains(0.985, min_adapt_delta=1), time_budget=budget)
    assert posterior.summary["stop_reason"] == reason and posterior.sampler["diverging"].sum() == 4


def test_chains_in_different_modes_stop_early(run_rounds):
    summary = run_rounds(chains := SimulatedChains(0, offset=0.2)).summary
    assert summary["stop_reason"] == "slow_mixing" and chains.seconds < 30


def test_too_few_stored_draws_are_not_thinned(run_rounds):
    summary = run_rounds(SimulatedChains(0), draws=20, time_budget=100).summary
    assert (summary["stop_reason"], summary["rounds"]) == ("too_few_draws", 1)


def test_a_chain_with_permuted_labels_stays_aligned(run_rounds):
    expected = run_rounds(SimulatedChains(0.985))
    actual = run_rounds(SimulatedChains(0.985, get_order=lambda round_index: [1, 2, 0]))
    assert actual.summary["rounds"] > 2 and (actual.draws["phi"] == expected.draws["phi"]).all()


def test_a_label_switch_between_rounds_is_not_hidden(run_rounds):
    chains = SimulatedChains(0.985, get_order=lambda index: [1, 2, 0] if index else [0, 1, 2])
    assert run_rounds(chains).summary["stop_reason"] != "mixed"


def test_a_label_switch_is_undone_and_counted_if_the_posterior_is_exchangeable(run_rounds):
    expected = run_rounds(SimulatedChains(0.985))
    chains = SimulatedChains(0.985, get_order=lambda index: [1, 2, 0] if index else [0, 1, 2])
    actual = run_rounds(chains, is_exchangeable=True)
    assert actual.summary["label_switches"] > 0
    np.testing.assert_array_equal(actual.draws["phi"], expected.draws["phi"])


def test_relabelling_does_not_hide_another_mode(run_rounds):
    summary = run_rounds(SimulatedChains(0.5, offset=0.1), is_exchangeable=True).summary
    assert summary["stop_reason"] != "mixed" and summary["label_switches"] == 0


@pytest.mark.parametrize("budget", [-1, float("nan"), float("inf"), "60", True])
def test_an_invalid_budget_is_refused(two_themes, budget):
    with pytest.raises(zoo.InputError, match="time_budget must be"):
        zoo.LDA(k=2).fit(two_themes, "nuts", time_budget=budget)


def test_the_estimate_states_the_budget(two_themes):
    model = zoo.LDA(k=2)
    assert "up to 2 minutes if" in str(plan_job(model, two_themes, "nuts", Options()))
    assert "up to" not in str(plan_job(model, two_themes, "nuts", Options(draws=100)))


def test_the_last_state_has_every_variable_in_double_precision(tmp_path):
    simplex = np.random.default_rng(1).dirichlet(np.ones(2000))
    header = ["lp__", "m.1.1", "m.2.1", "m.1.2", "m.2.2", "t:1", "t:2.1", "t:2.2"]
    header += [f"p.{index + 1}" for index in range(2000)]
    rows = [header, [0] * len(header), [*range(8), *simplex.tolist()], ["# Elapsed"]]
    (path := tmp_path / "chain.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    (state,) = read_last_states(path, InferenceMetadata.from_csv(path).stan_vars, 1)
    assert (state["p"] == simplex).all() and state["m"].tolist() == [[1, 3], [2, 4]]
    assert state["t"].tolist()[1].tolist() == [6, 7]


@pytest.mark.stan
@pytest.mark.parametrize("chain_count", [1, 2])
def test_stan_resumes_each_chain_with_its_state_and_tuning(two_themes, chain_count):
    model = zoo.LDA(k=2)
    plan = plan_job(model, two_themes, "nuts", Options(chains=chain_count, verbose=False)).plan
    data, shapes = model.stan_data(two_themes), {"theta": (len(two_themes), 2)}
    with open_session(get_executable(model.program()), data, plan, 8) as session:
        chains = StanChains(session, shapes, lambda draws: None)
        first = chains.sample_round(extension.Round(100, 100, 1, 0.8))
        second = chains.sample_round(extension.Round(0, 100, 1, 0.8))
        chains._continuation["step_size"] = 1e-12  # so that the chains stay at their initial values
        third = chains.sample_round(extension.Round(0, 1, 1, 0.8))
    assert second.sampler["step_size"] == pytest.approx(first.sampler["step_size"], rel=1e-4)
    acceptance_rates = [
        posterior.sampler["acceptance_rate"].mean() for posterior in (first, second)
    ]
    assert acceptance_rates[1] == pytest.approx(acceptance_rates[0], abs=0.1)
    assert third.draws["theta"][:, 0] == pytest.approx(second.draws["theta"][:, -1], abs=1e-6)


@pytest.mark.stan
@pytest.mark.slow
def test_an_extended_fit_converges_reproducibly(two_themes, two_theme_fit, tmp_path):
    options = {"draws": 75, "adapt_delta": 0.2, "verbose": False}
    with pytest.warns(
        zoo.ZooWarning, match="diverged at adapt_delta=0.2. Raise adapt_delta to 0.9"
    ):
        zoo.LDA(k=2).fit(two_themes, "nuts", **options)
    fit, repeated = (
        zoo.LDA(k=2).fit(two_themes, "nuts", time_budget=budget, **options) for budget in (600, 900)
    )
    assert fit.diagnostics.reliable and fit.posterior.equals(repeated.posterior)
    assert fit.run["adapt_delta"] >= 0.9 and fit.run["discarded_divergences"] > 0
    assert fit.mean("phi") == pytest.approx(two_theme_fit.mean("phi"), abs=0.02)
    assert f"ran {fit.run['total_iterations']:,} iterations" in fit.diagnostics.verdict
    fit.save(tmp_path / "fit.nc")
    assert zoo.load(tmp_path / "fit.nc").diagnostics == fit.diagnostics


@pytest.mark.stan
@pytest.mark.slow
def test_a_program_with_simplex_parameters_resumes(two_themes):
    model = find_model_class(str(ROOT / "examples" / "textbook_lda.py"))(k=2)
    fit = model.fit(two_themes, "nuts", draws=100, adapt_delta=0.1, time_budget=600, verbose=False)
    assert fit.run["rounds"] > 1 and fit.diagnostics.reliable
    refined = model.fit(two_themes, "advi", refine=True, draws=20, verbose=False)
    assert np.sort(refined.topics, axis=None) == pytest.approx(
        np.sort(fit.topics, axis=None), abs=0.05
    )


@pytest.mark.parametrize(
    ("reason", "advice"),
    [
        ("fixed_length", "Increase draws or time_budget"),
        ("time_budget", "Another round would exceed time_budget=120 seconds"),
        ("slow_mixing", "different modes"),
        ("too_few_draws", "Increase draws, or use fewer topics"),
    ],
)
def test_the_advice_depends_on_why_sampling_stopped(two_theme_fit, reason, advice):
    stored = two_theme_fit.stored.copy(deep=True)
    stored["beta"].values[0] += 10
    fit = replace(two_theme_fit, stored=stored, run=two_theme_fit.run | {"stop_reason": reason})
    assert not fit.diagnostics.reliable and advice in fit.diagnostics.verdict
