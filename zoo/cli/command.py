"""One run of `python -m zoo.fit`: read or simulate a corpus, fit it, and output the results."""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, cast

import simulate
from simulate._flags import simulate_from_flags
from zoo import models
from zoo.cli import inputs, output_checks, outputs, printing
from zoo.cli.options import INFERENCE_FLAGS, SELECTION_FLAGS, get_specified
from zoo.core.errors import InputError, as_input_error
from zoo.core.files import is_same_file, lock_file
from zoo.core.progress import log_status
from zoo.data.corpus import Corpus
from zoo.evaluation.comparison import Comparison, choose_k, compare_models, is_too_small_to_split
from zoo.evaluation.recovery import Recovery, check_recovery, corpus_of
from zoo.inference.fitting import plan_job
from zoo.inference.planning import Options
from zoo.inference.registry import BOOTSTRAP, METHODS
from zoo.inference.selection import select_fastest_method
from zoo.models._base import Model
from zoo.models._loading import load
from zoo.results.fit import Fit
from zoo.results.period_weights import weight_periods


def run_fit_command(model_name: str, flags: argparse.Namespace) -> int:
    """Run the command, and return its exit status: 1 if the recovery check fails, otherwise 0."""
    output_checks.check_outputs(flags, [models.find_model_class(model_name)])
    overwrites_input = flags.update and flags.out and is_same_file(flags.update, flags.out)
    # Concurrent updates of one file are serialised, so that each loads the previous one's result.
    with lock_file(flags.out) if overwrites_input else nullcontext():
        return _fit_and_write(model_name, flags)


def _fit_and_write(model_name: str, flags: argparse.Namespace) -> int:
    model_class = models.find_model_class(model_name)
    edits = inputs.FitEdits.from_flags(flags, model_class.__dataclass_fields__)
    settings = inputs.read_settings(flags, model_class)
    options = get_specified(flags, INFERENCE_FLAGS)
    options["verbose"] = not flags.quiet
    saved_fit = load(flags.update, inputs.resolve_tokenizer(flags)) if flags.update else None
    if saved_fit and saved_fit.model.name != model_name:
        raise InputError(f"{flags.update} is a fit of {saved_fit.model.name}, not of {model_name}.")
    pipeline, sample, comparison = saved_fit.pipeline if saved_fit else None, None, None
    if flags.data is None:
        with as_input_error():
            sample = simulate_from_flags(simulate.find_simulator(model_name), flags)
        model = model_class(**sample.settings | settings)
        corpus = corpus_of(sample)
    else:
        model = cast(Model, saved_fit.model) if saved_fit else model_class(**settings)
        corpus = inputs.read_corpus(flags, flags.data, pipeline)
    inputs.log_corpus_summary(corpus)
    output_checks.check_trend_columns(flags, corpus)
    edits.validate_weights(corpus)

    if saved_fit:
        old_corpus = flags.old and inputs.read_corpus(flags, flags.old, pipeline)
        update_options = options | get_specified(flags, ["how", "allow_duplicates"])
        fit = saved_fit.update(corpus, old=old_corpus, **update_options)
        # An update can renumber the new documents, and every output must use the fit's ids.
        new_ids = fit.labels("document")[-len(corpus) :].rename(corpus.ids.name)
        corpus = replace(corpus, meta=corpus.meta.set_axis(new_ids))
    elif comparison := _score_held_out(flags, model, corpus, options):
        fit = comparison.fit(corpus, flags.method, cluster=flags.cluster, **options)
    else:
        fit = model.fit(corpus, flags.method, cluster=flags.cluster, **options)
    recovery = None if sample is None else check_recovery(fit, corpus, sample.truth)
    try:
        outputs.create_parent_directories(flags)
        try:
            fit = edits.apply_to_fit(fit, corpus)
        finally:  # the fit is saved even if --names or --merge is invalid
            if flags.out:
                fit.save(flags.out)
                log_status(f"Saved the fit to {flags.out}.")
        outputs.write_reporting_outputs(flags, fit, corpus)
        if flags.plot:
            _write_plot(flags, fit, recovery, comparison)
    finally:  # the results are printed even if a write fails
        format_results = printing.format_as_json if flags.json else printing.format_as_text
        ranking = get_specified(flags, ["rank_by"])
        print(format_results(fit, corpus, recovery, flags.top, **ranking), flush=True)
    return 1 if recovery and not recovery.passed else 0


def _score_held_out(
    flags: argparse.Namespace, model: Model, corpus: Corpus, options: dict[str, Any]
) -> Comparison | None:
    """Score each candidate K on held-out documents, or return None if no output needs a score."""
    has_report = get_specified(flags, ["report", "export"])
    reports_score = has_report and not is_too_small_to_split(corpus, flags.seed, flags.cluster_by)
    if not (reports_score or get_specified(flags, ["candidate_ks", "score"])):
        return None
    plan_job(model, corpus, flags.method, Options(**options))  # validates the final fit first
    scoring_options = get_specified(
        flags, ["seed", "threads", "starts", "cluster_by", *SELECTION_FLAGS]
    )
    scoring_options["verbose"] = not flags.quiet
    # These are too slow to run for each candidate.
    if flags.method in (None, BOOTSTRAP.name) or METHODS[flags.method].is_exact:
        scoring_options["method"] = select_fastest_method(model).name
    else:
        scoring_options |= options | {"method": flags.method}
    if flags.candidate_ks is None:
        return compare_models([model], corpus, **scoring_options)
    return choose_k(model, corpus, flags.candidate_ks or None, **scoring_options)


def _write_plot(
    flags: argparse.Namespace, fit: Fit, recovery: Recovery | None, comparison: Comparison | None
) -> None:
    from zoo import plots

    if recovery:
        figure, subject = plots.recovery(recovery), "estimates against true values"
    elif comparison and flags.candidate_ks is not None:
        figure, subject = plots.comparison(comparison), "the scores of each K"
    else:
        options = get_specified(flags, ["rank_by"]) | outputs.get_figure_options(flags)
        figure, subject = (
            plots.top_words(weight_periods(fit), flags.top, **options),
            "the top words",
        )
    outputs.save_figure(figure, flags.plot)
    log_status(f"Plotted {subject} in {flags.plot}.")
