"""python -m zoo.fit MODEL: fit a topic model to a file, or to simulated data with known truth."""

import argparse

from zoo import models
from zoo.cli import options
from zoo.cli.entry import run_command

PROGRAM = "python -m zoo.fit"


def main(arguments: list[str]) -> int:
    """Run the command with `arguments`, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog=PROGRAM,
        usage="%(prog)s MODEL [--bootstrap | --nuts | ...] [--data FILE] [options]",
        description="Fit a topic model. Without --data, simulate a corpus and check the recovery.",
        epilog=f"For a model's options: {PROGRAM} lda --help. "
        "See also zoo.recover, zoo.compare, zoo.replicate, zoo.apply and zoo.vectors.",
    )
    parser.add_argument("model", help=options.MODEL_HELP)
    model_reference = parser.parse_args(arguments[:1]).model
    model_name = models.resolve_model_reference(model_reference)
    # Deferred imports, so that each --help loads only the libraries that it needs.
    from zoo.cli.flags import parse_fit_flags

    flags = parse_fit_flags(f"{PROGRAM} {model_reference}", model_name, arguments[1:])
    from zoo.cli.command import run_fit_command

    return run_fit_command(model_name, flags)


if __name__ == "__main__":
    run_command(main)
