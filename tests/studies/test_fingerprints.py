"""A case's fingerprint changes with any code that its runs depend on."""

import sys
from pathlib import Path

import pytest

from tests.corpora import ROOT
from zoo.studies.cases import build_cases
from zoo.studies.fingerprints import fingerprint_cases

USER_FILES = {
    "custom.py": (
        "import zoo\n"
        "from custom_priors import SCALE\n"
        "from simulate.lda import simulate\n"
        "class Custom(zoo.LDA): ...\n"
    ),
    "custom_priors.py": "from custom_constants.scales import SCALE\n",
    "custom_constants/__init__.py": "",
    "custom_constants/scales.py": "SCALE = 1\n",
    "custom.stan": "#include priors.stan\n",
    "priors.stan": "model {}\n",
    "analysis.py": "import custom\n",
}


def compute_fingerprint(model):
    (fingerprint,) = fingerprint_cases(build_cases(model, "nuts", None, None, False, {}))
    return fingerprint


@pytest.mark.parametrize(
    "name",
    [
        "zoo/components/document_priors/dirichlet.py",
        "zoo/inference/variational/cvb0.py",
        "zoo/numerics/kernels/gibbs.py",
        "zoo/models/_admixture.py",
        "zoo/studies/scores.py",
        "simulate/_draw.py",
    ],
)
def test_the_fingerprint_covers_shared_library_code(name, monkeypatch):
    original, read_bytes = compute_fingerprint("lda"), Path.read_bytes
    assert compute_fingerprint("lda") == original
    monkeypatch.setattr(
        Path, "read_bytes", lambda path: read_bytes(path) + b"#" * (path == ROOT / name)
    )
    assert compute_fingerprint("lda") != original


def test_the_fingerprint_covers_exactly_the_files_that_a_users_model_uses(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "custom_constants").mkdir()
    for name, source in USER_FILES.items():
        (tmp_path / name).write_text(source)
    for name, source in USER_FILES.items():
        original = compute_fingerprint(tmp_path / "custom.py")
        (tmp_path / name).write_text(source + "\n\n")
        assert (compute_fingerprint(tmp_path / "custom.py") == original) == (name == "analysis.py")
