"""ADVI, and the short NUTS run that refines its draws.

A built-in program's parameters are standardised to about normal(0, 1) around its warm start, so
ADVI's initial approximation is close to its optimum.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from zoo.core import progress
from zoo.core.arrays import Floats
from zoo.core.protocols import Draws, Shapes
from zoo.inference.result import Posterior
from zoo.inference.stan import refinement
from zoo.inference.stan.output import read_draws, read_last_states
from zoo.inference.stan.session import Session

STEP_SIZE = 0.5
ELBO_EVALUATIONS, ELBO_SAMPLES = 20, 3


def run_advi(session: Session, shapes: Shapes) -> Posterior:
    """Return draws of the variables in `shapes`, refined if `plan.refine`, and the ELBO trace."""
    plan, directory = session.plan, session.output_directory
    with progress.create_progress_bar("ADVI", plan.iterations, plan.verbose) as bar:

        def update_progress() -> None:
            if len(trace := _read_elbo_trace(directory)):
                bar.update(int(trace[-1, 0]) - bar.n)

        result = session.run_method(
            session.model.variational,
            update_progress,
            inits=0,
            iter=plan.iterations,
            eta=STEP_SIZE,
            adapt_engaged=False,
            # Stan's stopping rule depends on constants in the density. Run every iteration, and
            # let the diagnostics judge from the trace.
            tol_rel_obj=1e-300,
            require_converged=False,
            eval_elbo=max(plan.iterations // ELBO_EVALUATIONS, 1),
            elbo_samples=ELBO_SAMPLES,
            draws=refinement.CHAINS if plan.refine else plan.draws,
            save_diagnostics=True,
        )
    elbo = _read_elbo_trace(directory)[:, 2]
    if not plan.refine:
        # The first row is the approximation's mean, not a draw.
        return Posterior(read_draws([result.csv_file], shapes, plan.draws, 1), {}, elbo)
    states = read_last_states(result.csv_file, result.metadata.stan_vars, refinement.CHAINS)
    return Posterior(_refine_draws(session, shapes, states), {}, elbo)


def _refine_draws(session: Session, shapes: Shapes, states: list[dict[str, Any]]) -> Draws:
    """Run short NUTS chains from ADVI's underdispersed draws, and concatenate them as one."""
    plan = session.plan
    draws_per_chain = math.ceil(plan.draws / refinement.CHAINS)
    thin = math.ceil(refinement.ITERATIONS / draws_per_chain)
    result = session.sample_chains(
        chains=refinement.CHAINS,
        inits=states,
        iter_warmup=refinement.WARMUP,
        iter_sampling=draws_per_chain * thin,
        thin=thin,
        step_size=0.2,
        adapt_delta=plan.adapt_delta,
        max_treedepth=refinement.MAX_TREE_DEPTH,
    )
    return {
        name: draws.reshape(1, -1, *shapes[name])[:, : plan.draws]
        for name, draws in read_draws(result.csv_files, shapes, draws_per_chain).items()
    }


def _read_elbo_trace(directory: Path) -> Floats:
    """Return the complete rows of ADVI's diagnostic file: iteration, seconds and ELBO."""
    text = "".join(path.read_text(errors="replace") for path in directory.glob("*diagnostic*"))
    rows = [line.split(",") for line in text.split("\n")[:-1] if line[:1].isdigit()]
    return np.array(rows, float).reshape(-1, 3)
