"""python -m zoo.vectors: train word vectors by LDA, and find nearest neighbours."""

import argparse
import json

from zoo.cli import options
from zoo.cli.entry import run_command
from zoo.cli.options import add_flag_table, get_specified

TRAINING_FLAGS: options.FlagTable = {
    "window": options.Flag(int, "context words on each side of a token (default 5)"),
    "method": options.Flag(str.lower, "inference method of LDA (default cvb0)"),
} | options.INFERENCE_FLAGS


def main(arguments: list[str]) -> int:
    """Run the command with `arguments`, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m zoo.vectors",
        description="Word vectors: the LDA topic proportions of each word's contexts.",
        allow_abbrev=False,
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", metavar="FILE", help="raw text to train vectors on")
    source.add_argument("--vectors", metavar="FILE", help="vectors in word2vec's text format")
    add_flag_table(parser.add_argument_group("text"), options.CORPUS_FLAGS, skip=["vocab", "meta"])
    group = parser.add_argument_group("training")
    group.add_argument("-k", "--k", type=int, help="number of dimensions (default 50)")
    add_flag_table(group, TRAINING_FLAGS)
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="FILE", help="save the vectors in word2vec's text format")
    group.add_argument(
        "--near", metavar="WORD", nargs="+", default=[], help="print their nearest neighbours"
    )
    group.add_argument("--top", type=int, default=10, help="number of neighbours per word")
    add_flag_table(group, options.PRINTING_FLAGS)
    flags = parser.parse_args(arguments)
    if not (flags.out or flags.near):
        parser.error("--out or --near is required")
    for name in get_specified(
        flags, {"k", *TRAINING_FLAGS, *options.CORPUS_FLAGS} - {"encoding"} if flags.vectors else ()
    ):
        parser.error(f"{options.format_flag(name)} requires --data")
    return _run_vectors_command(flags)


def _run_vectors_command(flags: argparse.Namespace) -> int:
    from zoo.cli.inputs import log_corpus_summary, read_corpus
    from zoo.cli.output_checks import check_outputs
    from zoo.cli.printing import replace_unprintable
    from zoo.core.progress import log_status
    from zoo.integrations.vectors import WordVectors, word_vectors

    check_outputs(flags, prints_results=bool(flags.near or flags.json))
    if flags.vectors:
        vectors = WordVectors.load(flags.vectors, **get_specified(flags, ["encoding"]))
    else:
        corpus = read_corpus(flags, flags.data)
        log_corpus_summary(corpus)
        vectors = word_vectors(
            corpus, verbose=not flags.quiet, **get_specified(flags, ["k", *TRAINING_FLAGS])
        )
    if flags.out:
        vectors.save(flags.out)
        log_status(f"Saved {len(vectors.table):,} vectors to {flags.out}.")
    neighbours = {word: vectors.nearest(word, flags.top).to_dict("records") for word in flags.near}
    if flags.json:
        print(json.dumps(neighbours, indent=1))
    for word, rows in () if flags.json else neighbours.items():
        text = ", ".join(f"{row['word']} {row['similarity']:.2f}" for row in rows)
        print(replace_unprintable(f"{word}: {text}"))
    return 0


if __name__ == "__main__":
    run_command(main)
