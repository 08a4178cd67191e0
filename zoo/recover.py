"""python -m zoo.recover MODEL: simulate and fit repeatedly, to measure error and coverage."""

import argparse
from itertools import takewhile

from zoo.cli import options
from zoo.cli.entry import run_command

PROGRAM = "python -m zoo.recover"


def main(arguments: list[str]) -> int:
    """Run the command with `arguments`, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        usage="%(prog)s MODEL [MODEL ...] [--method M ...] [--docs N ...] [--out DIR] [options]",
        description="Simulate and fit repeatedly over a grid, and tabulate error and coverage. "
        "--sbc checks calibration, and --like FIT estimates the sample size for a fit like FIT.",
        epilog=f"For all the options: {PROGRAM} lda --help.",
    )
    parser.add_argument("model", nargs="+", help=options.MODEL_HELP)
    model_names = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
    if not model_names and not {"-h", "--help"}.intersection(arguments):
        parser.error("the first argument must be a model")
    parser.parse_args(model_names or ["--help"])
    # Deferred imports, so that each --help loads only the libraries that it needs.
    from zoo.cli.study_flags import parse_study_flags

    flags, axis_names = parse_study_flags(PROGRAM, model_names, arguments[len(model_names) :])
    from zoo.cli.studies import run_recover_command

    return run_recover_command(model_names, flags, axis_names)


if __name__ == "__main__":
    run_command(main)
