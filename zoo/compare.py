"""python -m zoo.compare MODEL MODEL ...: score several models on one split of the documents."""

import argparse
import json
from dataclasses import fields
from typing import TYPE_CHECKING

from zoo import models
from zoo.cli import options
from zoo.cli.entry import run_command
from zoo.cli.options import add_flag_table, get_specified

if TYPE_CHECKING:
    from zoo.models._base import Model


def main(arguments: list[str]) -> int:
    """Run the command with `arguments`, and return its exit status."""
    from zoo.cli import flags as model_flags

    custom_models = [
        models.resolve_model_reference(path) for path in arguments if path.endswith(".py")
    ]
    model_classes = {
        name: models.find_model_class(name) for name in [*models.list_model_names(), *custom_models]
    }
    settings = {
        field.name: field for model_class in model_classes.values() for field in fields(model_class)
    }
    parser = argparse.ArgumentParser(
        prog="python -m zoo.compare",
        usage="%(prog)s MODEL [MODEL ...] --data FILE [-k K] [options]",
        description="Score models on the same held-out documents. "
        "A setting applies to each model that has it.",
        allow_abbrev=False,
    )
    parser.add_argument("models", nargs="+", metavar="MODEL", help=options.MODEL_HELP)
    help_texts = {
        name: "for "
        + ", ".join(
            model_name
            for model_name, model_class in model_classes.items()
            if name in model_class.__dataclass_fields__
        )
        for name in settings
    }
    group = parser.add_argument_group("settings (see python -m zoo.fit MODEL --help)")
    model_flags.add_setting_flags(group, settings.values(), help_texts)
    group = parser.add_argument_group("documents")
    group.add_argument("--data", metavar="FILE", required=True, help=options.DATA_HELP)
    add_flag_table(group, options.CORPUS_FLAGS)
    group = parser.add_argument_group("inference (default: each model's fastest method)")
    model_flags.add_method_flags(
        group,
        dict.fromkeys(
            name for model_class in model_classes.values() for name in model_class.methods
        ),
    )
    add_flag_table(group, options.INFERENCE_FLAGS | options.SELECTION_FLAGS)
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="FILE", help="write the table to this CSV file")
    group.add_argument("--plot", metavar="FILE", help="plot the scores (png, pdf, svg)")
    add_flag_table(group, options.PRINTING_FLAGS)

    flags = parser.parse_args(arguments)
    selected_classes = [
        model_classes[name]
        for name in dict.fromkeys(map(models.resolve_model_reference, flags.models))
    ]
    selected_settings = [field for model_class in selected_classes for field in fields(model_class)]
    for name in get_specified(flags, settings.keys() - {field.name for field in selected_settings}):
        parser.error(f"none of these models has {options.format_flag(name)}")
    model_flags.extract_candidate_ks(flags)
    model_flags.require_settings(parser, flags, selected_settings)
    return _run_comparison(flags, selected_classes)


def _run_comparison(flags: argparse.Namespace, selected_classes: list[type[Model]]) -> int:
    from zoo.cli import output_checks, outputs
    from zoo.cli.inputs import log_corpus_summary, read_corpus, read_settings
    from zoo.evaluation.comparison import compare_models, expand_topic_counts
    from zoo.io.spreadsheets import write_csv

    output_checks.check_outputs(flags, selected_classes)
    candidates = [
        model_class(**read_settings(flags, model_class)) for model_class in selected_classes
    ]
    corpus = read_corpus(flags, flags.data)
    log_corpus_summary(corpus)
    if flags.candidate_ks is not None:
        candidates = [
            candidate
            for model in candidates
            for candidate in expand_topic_counts(model, corpus, flags.candidate_ks or None)
        ]
    comparison_options = get_specified(flags, options.INFERENCE_FLAGS | options.SELECTION_FLAGS)
    comparison_options["extend_k"] = flags.candidate_ks == []  # -k auto
    # This command has no final fit, so --replicates applies to the candidates.
    method = flags.method or (None if flags.replicates is None else "bootstrap")
    result = compare_models(
        candidates, corpus, method, verbose=not flags.quiet, **comparison_options
    )
    print(json.dumps(result.to_dict(), indent=1) if flags.json else result, flush=True)
    if flags.out:
        write_csv(result.table, flags.out)
    if flags.plot:
        from zoo import plots

        outputs.save_figure(plots.comparison(result), flags.plot)
    return 0


if __name__ == "__main__":
    run_command(main)
