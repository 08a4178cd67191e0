"""NUTS chains that CmdStan runs in rounds, each from the last state of the previous one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zoo.core.protocols import Draws, Shapes
from zoo.inference.result import Posterior
from zoo.inference.stan.checks import MAX_TREE_DEPTH
from zoo.inference.stan.extension import Round
from zoo.inference.stan.output import read_draws, read_last_states
from zoo.inference.stan.session import Session

SAMPLER_COLUMNS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


class StanChains:
    """The `extension.Chains` of a Stan program.

    A built-in program's parameters are standardised to about normal(0, 1) around its warm start.
    Stan's uniform(-2, 2) initial values are therefore overdispersed around that mode.

    Parameters
    ----------
    session : Session
    shapes : dict
        Of one draw of each variable to read.
    convert_draws : callable
        Converts the draws of those variables to the model's quantities, in place.
    """

    def __init__(
        self, session: Session, shapes: Shapes, convert_draws: Callable[[Draws], None]
    ) -> None:
        self.session, self.shapes, self.convert_draws = session, shapes, convert_draws
        self.dimension = 0
        self._seeds = np.random.default_rng(session.plan.seed)
        self._continuation: dict[str, Any] = {}  # arguments of `CmdStanModel.sample`

    def sample_round(self, settings: Round) -> Posterior:
        """Advance every chain, and return this round's draws and sampler statistics."""
        result = self.session.sample_chains(
            chains=self.session.plan.chains,
            iter_warmup=settings.warmup,
            iter_sampling=settings.draws * settings.thin,
            thin=settings.thin,
            max_treedepth=MAX_TREE_DEPTH,
            **_build_adaptation_arguments(settings) | self._continuation,
        )
        if (inverse_metrics := result.inv_metric) is not None:  # if the round had a warm-up
            self.dimension = inverse_metrics.shape[1]
            self._continuation["inv_metric"] = list(inverse_metrics)
            self._continuation["step_size"] = np.asarray(result.step_size).tolist()
        self._continuation["seed"] = int(self._seeds.integers(2**32))
        self._continuation["inits"] = [
            read_last_states(path, result.metadata.stan_vars, 1)[0] for path in result.csv_files
        ]
        shapes = {**dict.fromkeys(SAMPLER_COLUMNS, ()), **self.shapes}
        draws = read_draws(result.csv_files, shapes, settings.draws)
        sampler: dict[str, Any] = {
            name: draws.pop(column) for column, name in SAMPLER_COLUMNS.items()
        }
        sampler["diverging"] = sampler["diverging"].astype(bool)
        sampler["reached_max_treedepth"] = sampler["tree_depth"] >= MAX_TREE_DEPTH
        self.convert_draws(draws)
        return Posterior(draws, sampler)


def _build_adaptation_arguments(settings: Round) -> dict[str, Any]:
    if not settings.warmup:
        return {"adapt_engaged": False}
    # The chains start near the posterior, so one window suffices to adapt the metric.
    buffer_size = settings.warmup // 5
    return {
        "adapt_delta": settings.adapt_delta,
        "adapt_init_phase": buffer_size,
        "adapt_metric_window": settings.warmup - 2 * buffer_size,
        "adapt_step_size": buffer_size,
    }
