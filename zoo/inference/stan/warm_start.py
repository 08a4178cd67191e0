"""Stan's data for a composed model, with every parameter centred and scaled near a mode."""

from dataclasses import replace
from functools import partial

import numpy as np

from zoo.components.mode import Mode
from zoo.components.spec import ModelSpec
from zoo.core.arrays import allocate_draws
from zoo.core.protocols import Draws
from zoo.data.corpus import Corpus
from zoo.inference.em.fitting import WARM_START_ITERATIONS, fit_components
from zoo.inference.initialization import find_initial_mode, initialize_components
from zoo.inference.result import Start
from zoo.inference.search import Search


def build_warm_start(
    spec: ModelSpec, corpus: Corpus, search: Search, use_em: bool
) -> tuple[Start, Mode]:
    """Return Stan's data and the initial mode.

    Parameters
    ----------
    spec : ModelSpec
    corpus : Corpus
    search : Search
    use_em : bool
        Whether up to `WARM_START_ITERATIONS` of EM follow the initial mode.
    """
    if use_em:
        mode, stability, _ = fit_components(spec, corpus, search, WARM_START_ITERATIONS)
    else:
        mode, stability = find_initial_mode(spec, corpus, search)
        initialize_components(spec, corpus, mode, search)
    start = replace(
        Start.from_spec(spec, mode.phi, stability),
        data=spec.build_stan_data(corpus),
        factors=spec.topic_prior.get_factor_shapes(),
        derive=partial(_add_derived_draws, spec),
    )
    return start, mode


def _add_derived_draws(spec: ModelSpec, draws: Draws) -> None:
    """Replace any factors of phi by their product, and add the other derived quantities."""
    topics = spec.topic_prior
    if factors := [draws.pop(name) for name in topics.get_factor_shapes()]:
        chain_count, draw_count = factors[0].shape[:2]
        shape = np.shape(topics.get_estimates()["phi"])
        draws["phi"] = allocate_draws(chain_count, draw_count, shape)
        for index in np.ndindex(chain_count, draw_count):
            draws["phi"][index] = topics.compute_phi(*(factor[index] for factor in factors))
    spec.add_derived_draws(draws)
