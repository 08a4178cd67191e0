"""python -m zoo.replicate MODEL: check that intervals agree between two halves of a corpus."""

import argparse
import json
from dataclasses import fields

from zoo import models
from zoo.cli import options
from zoo.cli.entry import run_command
from zoo.cli.options import Flag, FlagTable, add_flag_table, get_specified

PROGRAM = "python -m zoo.replicate"
DESCRIPTION = "Fit two random halves of a corpus, and check that their intervals agree."
CHECK_FLAGS: FlagTable = {
    "splits": Flag(int, "number of random splits, each of which takes two fits (default 1)"),
    "top": Flag(int, "top words compared for each topic and half (default 20)"),
    "level": Flag(float, "probability of the intervals (default 0.9)"),
}


def main(arguments: list[str]) -> int:
    """Run the command with `arguments`, and return its exit status: 1 if the check fails."""
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        usage="%(prog)s MODEL --data FILE [options]",
        description=DESCRIPTION,
        epilog=f"For a model's options: {PROGRAM} lda --help.",
    )
    parser.add_argument("model", help=options.MODEL_HELP)
    model_reference = parser.parse_args(arguments[:1]).model
    model_name = models.resolve_model_reference(model_reference)
    flags = _parse_flags(f"{PROGRAM} {model_reference}", model_name, arguments[1:])
    return _run_check(model_name, flags)


def _parse_flags(program: str, model_name: str, arguments: list[str]) -> argparse.Namespace:
    from zoo.cli import flags as model_flags

    model_class = models.find_model_class(model_name)
    parser = argparse.ArgumentParser(prog=program, description=DESCRIPTION, allow_abbrev=False)
    group = parser.add_argument_group("model")
    model_flags.add_setting_flags(group, fields(model_class), accepts_k_range=False)
    group = parser.add_argument_group("input data")
    group.add_argument("--data", metavar="FILE", required=True, help=options.DATA_HELP)
    add_flag_table(group, options.CORPUS_FLAGS)
    add_flag_table(parser.add_argument_group("check"), CHECK_FLAGS)
    group = parser.add_argument_group("inference (default: as zoo.fit selects for the corpus)")
    model_flags.add_method_flags(group, model_class.methods)
    add_flag_table(group, options.INFERENCE_FLAGS | options.CLUSTER_FLAGS)
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="FILE", help="write the table of topics to this CSV file")
    add_flag_table(group, options.PRINTING_FLAGS)
    flags = parser.parse_args(arguments)
    model_flags.require_settings(parser, flags, fields(model_class))
    return flags


def _run_check(model_name: str, flags: argparse.Namespace) -> int:
    from zoo.cli.inputs import log_corpus_summary, read_corpus, read_settings
    from zoo.cli.output_checks import check_outputs
    from zoo.cli.printing import replace_unprintable
    from zoo.evaluation.replication.check import check_replication
    from zoo.io.spreadsheets import write_csv

    model_class = models.find_model_class(model_name)
    check_outputs(flags, [model_class])
    model = model_class(**read_settings(flags, model_class))
    corpus = read_corpus(flags, flags.data)
    log_corpus_summary(corpus)
    keywords = get_specified(flags, CHECK_FLAGS | options.INFERENCE_FLAGS | options.CLUSTER_FLAGS)
    if "top" in keywords:
        keywords["n"] = keywords.pop("top")
    result = check_replication(model, corpus, flags.method, verbose=not flags.quiet, **keywords)
    text = json.dumps(result.to_dict(), indent=1) if flags.json else str(result)
    print("\n".join(map(replace_unprintable, text.split("\n"))), flush=True)
    if flags.out:
        write_csv(result.topics, flags.out)
    return int(not result.passed)


if __name__ == "__main__":
    run_command(main)
