"""A script that installs conda-forge's CmdStan and compiler into the directory in its argument.

It runs as a subprocess, so that an interrupt can terminate it, and so that its event loop does not
conflict with a notebook's.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve

# Clang compiles Stan in two thirds of GCC's time. On macOS, CmdStan already depends on it.
PACKAGES = ["cmdstan 2.39.*", *["clangxx 23.*"] * (sys.platform == "linux")]


async def install_cmdstan(prefix: Path) -> None:
    """Install `PACKAGES` as a conda environment in the existing directory `prefix`."""
    with tempfile.TemporaryDirectory(dir=prefix) as temporary_directory:
        records = await solve(
            ["conda-forge"],
            PACKAGES,
            gateway=Gateway(cache_dir=Path(temporary_directory, "index")),
            virtual_packages=VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        print(f"Downloading {len(records)} packages, {megabytes:.0f} MB.", file=sys.stderr)
        await install(
            records, prefix, cache_dir=Path(temporary_directory, "packages"), show_progress=True
        )
    # GCC's specs name the prefix, and would split it at a space.
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        path = bytes(prefix)
        specs.write_bytes(specs.read_bytes().replace(path, path.replace(b" ", b"\\ ")))


if __name__ == "__main__":
    try:
        asyncio.run(install_cmdstan(Path(sys.argv[1])))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # rattler's errors share no base class
        print(error)
        sys.exit(1)
