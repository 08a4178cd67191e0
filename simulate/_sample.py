"""The result of a simulator, its negative control, and its output files."""

import csv
import json
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from simulate._draw import make_names


@dataclass(frozen=True)
class Sample:
    """A simulated corpus with its true parameters.

    Attributes
    ----------
    counts : (document, word) CSR matrix
    truth : dict of str to array
        The true values, by the names of the model's quantities.
    settings : dict
        The settings that the model requires: k, column names, links.
    priors : dict
        The model's settings under which `truth` is a draw from its prior.
    meta : dict of str to (document,) array
        The metadata columns.
    group : str, optional
        If the rows are instances, the column that has their document indices.
    cluster : str, optional
        If the documents are nested, the column that has their cluster indices.
    rejection_count : int
        The number of corpora that were discarded before this one, if the probability of that
        depends on alpha or beta.
    """

    counts: sparse.csr_matrix
    truth: dict[str, NDArray[Any]]
    settings: dict[str, Any]
    priors: dict[str, Any]
    meta: dict[str, NDArray[Any]] = field(default_factory=dict)
    group: str | None = None
    cluster: str | None = None
    rejection_count: int = 0

    @property
    def vocab(self) -> list[str]:
        """The generated name of each word."""
        return make_names("w", self.counts.shape[1])

    def with_vectors(self, vectors: NDArray[Any]) -> Sample:
        """Return a copy whose setting "vectors" has the (dimension, word) array `vectors`."""
        vectors_by_word = dict(zip(self.vocab, vectors.T.tolist(), strict=True))
        return replace(self, settings=self.settings | {"vectors": vectors_by_word})

    def build_shuffled_control(self, seed: int) -> Sample:
        """Return a negative control: the same truth and margins, with no recoverable signal.

        Metadata and links are permuted across documents. Without either, the tokens are permuted.
        The column `cluster` is unchanged, because no model reads it.
        """
        rng = np.random.default_rng([seed, 1])
        order = rng.permutation(self.counts.shape[0])
        links = {name: order[pairs] for name, pairs in self._get_links().items()}
        columns = {name: column for name, column in self.meta.items() if name != self.cluster}
        if self.group:
            document_indices = self.meta[self.group]
            first_rows = rng.permutation(np.unique(document_indices, return_index=True)[1])
            meta = {name: column[first_rows[document_indices]] for name, column in columns.items()}
            return replace(self, meta=self.meta | meta | {self.group: document_indices})
        if columns or links:
            meta = self.meta | {name: column[order] for name, column in columns.items()}
            return replace(self, meta=meta, settings=self.settings | links)
        coo_counts = self.counts.tocoo()
        docs, words = (
            np.repeat(coo_counts.row, coo_counts.data),
            np.repeat(coo_counts.col, coo_counts.data),
        )
        entries = np.ones(len(docs), np.int64), (docs, rng.permutation(words))
        return replace(self, counts=sparse.csr_matrix(entries, shape=coo_counts.shape))

    def list_file_names(self) -> list[str]:
        """Return the names of the files that `write` creates."""
        tables = ["meta"] * bool(self.meta) + list(self._get_links())
        vectors = ["vectors.txt"] * ("vectors" in self.settings)
        return [
            "corpus.ldac",
            "vocab.txt",
            "truth.npz",
            *vectors,
            *["keywords.json"] * ("keywords" in self.settings),
            *(f"{name}.csv" for name in tables),
        ]

    def write(self, output_directory: Path) -> None:
        """Write the sample's files into `output_directory`, replacing an earlier sample's.

        A failure to write leaves the earlier files unchanged.

        Raises
        ------
        ValueError
            If a target is read-only or is not a regular file.
        """
        directory, names = Path(output_directory), self.list_file_names()
        directory.mkdir(parents=True, exist_ok=True)
        stale_names = [name for name in _list_sample_files(directory) if name not in names]
        for path in (directory, *(directory / name for name in (*names, *stale_names))):
            if path != directory and (path.is_symlink() or (path.exists() and not path.is_file())):
                raise ValueError(f"Cannot write {path}: it is not a regular file.")
            # The mode bits, because os.access is always true for root.
            if path.exists() and not path.stat().st_mode & 0o222:
                raise ValueError(f"Cannot write {path}: it is read-only.")
        with tempfile.TemporaryDirectory(prefix=".zoo-", dir=directory) as staging_directory:
            self._write_files(Path(staging_directory))
            for name in names:
                Path(staging_directory, name).replace(directory / name)
        for name in stale_names:
            (directory / name).unlink()

    def _write_files(self, directory: Path) -> None:
        with open(directory / "corpus.ldac", "w") as file:
            ends = self.counts.indptr
            for start, end in zip(ends[:-1], ends[1:], strict=True):
                words, frequencies = self.counts.indices[start:end], self.counts.data[start:end]
                print(end - start, *map("{}:{}".format, words, frequencies, strict=True), file=file)
        (directory / "vocab.txt").write_text("\n".join(self.vocab) + "\n")
        np.savez(directory / "truth.npz", allow_pickle=False, **self.truth)
        with zipfile.ZipFile(directory / "truth.npz", "a") as archive:
            archive.comment = "\n".join(self.list_file_names()).encode()  # for `_list_sample_files`
        if "vectors" in self.settings:
            with open(directory / "vectors.txt", "w") as file:
                for word, vector in self.settings["vectors"].items():
                    print(word, *vector, file=file)
        if "keywords" in self.settings:
            (directory / "keywords.json").write_text(json.dumps(self.settings["keywords"]))
        if self.meta:
            rows = zip(range(len(ends) - 1), *self.meta.values(), strict=True)
            _write_csv(directory / "meta.csv", ["doc", *self.meta], rows)
        for name, pairs in self._get_links().items():
            _write_csv(directory / f"{name}.csv", ["source", "target"], pairs)

    def _get_links(self) -> dict[str, NDArray[np.int64]]:
        """Return the settings that are (link, 2) arrays of document indices."""
        return {name: value for name, value in self.settings.items() if np.ndim(value) == 2}


def _list_sample_files(directory: Path) -> list[str]:
    """Return the names of the files in `directory` that an earlier sample wrote."""
    path = directory / "truth.npz"
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return []
    with zipfile.ZipFile(path) as archive:
        names = archive.comment.decode(errors="replace").splitlines()
    return [path.name for path in directory.iterdir() if path.name in names]


def _write_csv(path: Path, header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
