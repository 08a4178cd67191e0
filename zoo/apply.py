"""python -m zoo.apply FIT: apply a saved fit to new documents, or report on the fitted ones."""

import argparse
import json
import sys
from dataclasses import replace

from zoo.cli import options
from zoo.cli.entry import run_command


def main(arguments: list[str]) -> int:
    """Run the command with `arguments`, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m zoo.apply",
        description="Print each document's topic proportions under a saved fit, as CSV. "
        "Text is tokenized by the fit's pipeline.",
        allow_abbrev=False,
    )
    parser.add_argument("fit", help="a file from --out or Fit.save")
    parser.add_argument(
        "--model", metavar="NAME.py", help="source file, if the fit is of a custom model"
    )
    group = parser.add_argument_group("documents")
    group.add_argument("--data", metavar="FILE", required=True, help=options.DATA_HELP)
    options.add_flag_table(group, options.SOURCE_FLAGS)
    group = parser.add_argument_group("output")
    table_flags = {
        "predict": options.Flag(bool, "output the model's predictions instead of proportions"),
        "score": options.Flag(bool, "output the held-out perplexity instead of proportions"),
    }
    options.add_flag_table(group.add_mutually_exclusive_group(), table_flags)
    group.add_argument("--out", metavar="FILE", help="write the table to this CSV file")
    cluster_help = "column of authors or sources, for the bands of trends (default: the fit's)"
    options.add_flag_table(group, options.REPORTING_FLAGS)
    options.add_flag_table(
        group,
        {"cluster_by": options.Flag(str, cluster_help), "json": options.PRINTING_FLAGS["json"]},
    )
    return _apply_fit(parser.parse_args(arguments))


def _apply_fit(flags: argparse.Namespace) -> int:
    import pandas as pd

    from zoo import models
    from zoo.cli import output_checks, outputs
    from zoo.cli.inputs import FitEdits, read_corpus, resolve_tokenizer
    from zoo.core.progress import log_status
    from zoo.evaluation.heldout import perplexity
    from zoo.io.spreadsheets import convert_to_records, format_csv, write_csv
    from zoo.models._loading import load
    from zoo.results.documents import exclude_fitted, get_proportions
    from zoo.results.merging import decode_merge, encode_merge

    prints_results = bool(flags.json or (flags.score and not flags.out))
    output_checks.check_outputs(
        flags, [models.find_model_class(flags.model)] if flags.model else [], prints_results
    )
    fit = load(flags.fit, resolve_tokenizer(flags), flags.model)
    if flags.date_order and hasattr(fit.unmerged.model, "date_order"):
        source = encode_merge(fit)
        fit = decode_merge(
            replace(source, model=replace(source.model, date_order=flags.date_order))
        )
    edits, corpus = FitEdits.from_flags(flags), read_corpus(flags, flags.data, fit.pipeline)
    fit = edits.apply_to_fit(fit, corpus)
    encoded_corpus = fit.encode_documents(corpus)
    token_count = encoded_corpus.lengths.sum()
    log_status(
        f"{len(encoded_corpus):,} documents, with {token_count:,} tokens in the fit's vocabulary."
    )
    output_checks.check_trend_columns(flags, encoded_corpus, fit)
    if flags.score:
        score = perplexity(fit, exclude_fitted(fit, corpus))
        table = pd.DataFrame({"perplexity": [score.value], "error": [score.error]})
    elif flags.predict:
        table = fit.model.predict(fit, encoded_corpus).reset_index(allow_duplicates=True)
    else:
        table = get_proportions(fit, encoded_corpus)[1].set_axis(fit.titles, axis=1)
        table = table.reset_index(allow_duplicates=True)
    outputs.create_parent_directories(flags)
    if flags.out:
        write_csv(table, flags.out)
        log_status(f"Wrote the table to {flags.out}.")
    outputs.write_reporting_outputs(flags, fit, corpus)
    output_flags = [*output_checks.OUTPUT_FILE_FLAGS, *output_checks.OUTPUT_DIRECTORY_FORMATS]
    if flags.json:
        print(json.dumps(convert_to_records(table), indent=1))
    elif prints_results or not options.get_specified(flags, output_flags):
        sys.stdout.buffer.write(format_csv(table).encode())
        sys.stdout.flush()
    return 0


if __name__ == "__main__":
    run_command(main)
