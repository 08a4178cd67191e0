"""From the replicates' values to a Posterior whose mean is the full fit's estimate."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from zoo.components.spec import ModelSpec
from zoo.core.arrays import Floats, Ints
from zoo.core.protocols import Draws
from zoo.core.quantity import Quantity
from zoo.inference.bootstrap.centring import centre_draws, scale_distributions
from zoo.inference.bootstrap.refitter import FullFit
from zoo.inference.bootstrap.topics import add_excess_variation
from zoo.inference.result import Posterior
from zoo.results.compact import PeriodRatios


@dataclass(frozen=True)
class RawDraws:
    """The replicates' results before centring. `build_posterior` overwrites the arrays.

    Attributes
    ----------
    values : dict
        (draw, ...) values of each quantity but phi.
    half_sample_topics : (draw, topic, word) array
        From `shift_topics`.
    periods : array
        From `select_periods`.
    topic_ratios : (draw, period, topic, word) array
        From `TopicPrior.draw_topic_ratios`, at those periods.
    topic_widening : (topic,) array
        From `compute_widening_factor`, for the documents that inform each topic.
    """

    values: Draws
    half_sample_topics: Floats
    periods: Ints
    topic_ratios: Floats
    topic_widening: Floats


def build_posterior(
    raw: RawDraws,
    full_fit: FullFit,
    spec: ModelSpec,
    quantities: Mapping[str, Quantity],
    widening: float,
    threads: int,
) -> Posterior:
    """Centre and widen the draws, and add the derived quantities.

    Parameters
    ----------
    raw : RawDraws
    full_fit : FullFit
    spec : ModelSpec
    quantities : mapping
        The model's, by name.
    widening : float
        From `compute_widening_factor`.
    threads : int
    """
    estimates = {
        name: quantities[name].drop_period_axis(value)
        for name, value in full_fit.estimates.items()
        if name in quantities
    }
    ratios, phi = raw.topic_ratios, estimates["phi"].reshape(-1, *raw.topic_ratios.shape[2:])
    is_dense = len(raw.periods) == len(phi)

    def centre_quantity(name: str) -> Floats:
        if name not in estimates:
            return raw.values[name]
        # A document's own noise does not depend on the number of clusters.
        factor = 1 if "document" in quantities[name].axes else widening
        return centre_draws(quantities[name], raw.values[name], estimates[name], factor)

    def finish_topic(topic: int) -> None:
        estimate, probabilities = phi[raw.periods, topic], raw.half_sample_topics[:, topic]
        add_excess_variation(
            ratios[:, :, topic], estimate, probabilities, raw.topic_widening[topic]
        )
        if is_dense:
            scale_distributions(ratios[:, :, topic], phi[:, topic])

    with ThreadPoolExecutor(threads) as pool:
        centred = pool.map(centre_quantity, raw.values)
        list(pool.map(finish_topic, range(phi.shape[1])))
        draws = dict(zip(raw.values, centred, strict=True))
    compact = {name: (estimates[name], "") for name in full_fit.constants}
    period_ratios = None
    if is_dense:
        draws["phi"] = ratios.reshape(-1, *estimates["phi"].shape)
    else:
        period_ratios = PeriodRatios.from_samples(phi, raw.periods, ratios)
        draws["phi"] = period_ratios.compute_end_draws(phi)  # for the derived quantities
        compact["phi"] = phi.astype(np.float32), ""
    chains = {name: values[None] for name, values in draws.items()}
    spec.add_derived_draws(chains)
    chains = {name: values for name, values in chains.items() if name not in compact}
    return Posterior(chains, compact=compact, period_ratios=period_ratios)
