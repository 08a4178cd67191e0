"""python -m simulate MODEL --out DIR: write a corpus and its true parameters."""

import argparse
import sys
from pathlib import Path

import simulate


def main(arguments: list[str]) -> None:
    """Run the command with `arguments`. Exits with status 2 on invalid input."""
    parser = argparse.ArgumentParser(prog="python -m simulate", description=__doc__)
    parser.add_argument(
        "model", help=f"{', '.join(simulate.list_simulator_names())}, or the .py file of your own"
    )
    name = parser.parse_args(arguments[:1]).model
    from simulate import _flags  # imported late, so that --help does not load NumPy

    try:
        simulator = simulate.find_simulator(name)
        parser = argparse.ArgumentParser(
            prog=f"{parser.prog} {name}", description=simulator.__doc__
        )
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")
        parser.add_argument("--seed", type=int, default=1)
        parser.add_argument("--overwrite", action="store_true", help="replace files in DIR")
        _flags.add_flags(parser, simulator)
        flags = parser.parse_args(arguments[1:])
        sample = _flags.simulate_from_flags(simulator, flags)
        paths = [flags.out / name for name in sample.list_file_names()]
        if (existing_paths := [path for path in paths if path.exists()]) and not flags.overwrite:
            raise ValueError(
                f"{existing_paths[0]} exists. Choose another directory, or add --overwrite."
            )
        sample.write(flags.out)
    except (ValueError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    print(*paths, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
