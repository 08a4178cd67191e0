"""Which method fits a model: the one that was named, the default, or the fastest."""

from dataclasses import replace

from zoo.core.errors import InputError
from zoo.inference.bootstrap.run import MIN_CLUSTERS
from zoo.inference.method import InferableModel, InferenceMethod, ModelDeclaration
from zoo.inference.planning import Options, Resources, Workload, is_within_cvb0_budget
from zoo.inference.registry import ADVI, BOOTSTRAP, CVB0, EM, GIBBS, METHODS, ONLINE

# An exact method is the default if two cores finish within this time with at least these draws.
MAX_DEFAULT_SECONDS, MIN_DEFAULT_DRAWS = 600, 25
# The bootstrap is the default from this many documents with words, within this estimated memory.
MIN_BOOTSTRAP_DOCUMENTS, MAX_BOOTSTRAP_BYTES = 150, 8e9


def list_supported_methods(model: ModelDeclaration) -> list[InferenceMethod]:
    """Return the methods that can fit `model`, from the fastest to the slowest."""
    return [method for method in METHODS.values() if method.supports(model)]


def select_fastest_method(model: ModelDeclaration) -> InferenceMethod:
    """Return the method for work that takes many fits, such as choosing K."""
    return list_supported_methods(model)[0]


def parse_method(model: InferableModel, name: str) -> InferenceMethod:
    """Return the method called `name`, or raise InputError if it cannot fit `model`."""
    if name not in [method.name for method in list_supported_methods(model)]:
        qualifier = " with these settings" * (name in getattr(type(model), "methods", ()))
        raise InputError(
            f"{type(model).__name__} has no method {name!r}{qualifier}. "
            f"It has: {', '.join(model.methods)}."
        )
    return METHODS[name]


def select_default_method(
    candidates: list[InferenceMethod], options: Options, workload: Workload
) -> InferenceMethod:
    """Return the bootstrap for a large corpus, and the fastest exact method for a small one.

    Where neither suits the workload, or an option asks for a posterior, it is a scalable method.

    Parameters
    ----------
    candidates : list of InferenceMethod
        From the fastest to the slowest.
    options : Options
    workload : Workload
    """
    # Two threads are assumed, so that every machine makes the same choice.
    options = replace(options, threads=2)
    can_resample = (
        BOOTSTRAP in candidates
        and not options.requests_posterior
        and workload.document_count >= MIN_CLUSTERS
        and _estimate_resources(BOOTSTRAP, options, workload).memory_bytes <= MAX_BOOTSTRAP_BYTES
    )
    if can_resample and workload.document_count >= MIN_BOOTSTRAP_DOCUMENTS:
        return BOOTSTRAP
    if exact := next((method for method in candidates if method.is_exact), None):
        plan = exact.resolve_options(options, workload)
        has_enough_draws = options.draws or plan.draws >= MIN_DEFAULT_DRAWS
        seconds = exact.estimate_resources(plan, workload).seconds
        if has_enough_draws and seconds <= MAX_DEFAULT_SECONDS:
            return exact
    if can_resample:
        return BOOTSTRAP
    fits_in_memory = is_within_cvb0_budget(workload.pair_count, workload.topic_count)
    variational = (CVB0, ONLINE) if fits_in_memory else (ONLINE, CVB0)
    scalable = (ADVI, EM) if options.requests_posterior else (EM, ADVI)
    return next(
        method for method in (*variational, GIBBS, *scalable, *candidates) if method in candidates
    )


def _estimate_resources(method: InferenceMethod, options: Options, workload: Workload) -> Resources:
    return method.estimate_resources(method.resolve_options(options, workload), workload)
