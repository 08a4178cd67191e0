"""A Stan program's source files: the program and everything that it includes."""

import re
from dataclasses import dataclass
from pathlib import Path

from zoo.core.errors import InputError
from zoo.core.files import STAN_DIRECTORY

INCLUDE = re.compile(r"""^[ \t]*#include[ \t]+["<']?([^\s"'>]+).*$""", re.MULTILINE)


@dataclass(frozen=True)
class StanSource:
    """One file, with the files that it includes, by the names under which it includes them."""

    text: str
    includes: dict[str, StanSource]

    @classmethod
    def read(cls, path: Path, parents: tuple[Path, ...] = ()) -> StanSource:
        """Read a file and its includes, which are looked for beside it and then in the library.

        Parameters
        ----------
        path : Path
        parents : tuple of Path
            The chain of files that include `path`.
        """
        if path.resolve() in parents:
            raise InputError(f"{path} includes itself.")
        if not path.is_file():
            context = f", which {parents[-1].name} includes" if parents else ""
            raise InputError(f"Cannot read {path}{context}: there is no such file.")
        text, includes = path.read_text("utf-8-sig", "replace"), {}
        for name in INCLUDE.findall(text):
            directory = path.parent if (path.parent / name).exists() else STAN_DIRECTORY
            includes[name] = cls.read(directory / name, (*parents, path.resolve()))
        return cls(text, includes)

    def expand_includes(self) -> str:
        """Return the text with each #include line replaced by the file that it names."""
        return INCLUDE.sub(lambda match: self.includes[match[1]].expand_includes(), self.text)

    def write_tree(self, path: Path) -> None:
        """Write this file to `path`, and its includes where stanc finds them from its directory.

        stanc then reports each error by its own file and line. Include i of NAME is written as
        NAME-i/FILE, because one name can mean different files in different directories.
        """
        self._write_files(path.parent, path.name, path.stem)

    def _write_files(self, root: Path, name: str, prefix: str) -> None:
        locations = {}
        for index, (included_name, included) in enumerate(self.includes.items()):
            directory = f"{prefix}-include{index}"
            locations[included_name] = f"{directory}/{Path(included_name).name}"
            (root / directory).mkdir()
            included._write_files(root, locations[included_name], directory)
        text = INCLUDE.sub(lambda match: f'#include "{locations[match[1]]}"', self.text)
        (root / name).write_text(text, encoding="utf-8")


def source(path: Path) -> str:
    """Return a Stan program's text with its includes expanded.

    Parameters
    ----------
    path : Path
        The program. An include is looked for beside the file that names it, then in the library.
    """
    return StanSource.read(Path(path)).expand_includes()
