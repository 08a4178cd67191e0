import gzip

import numpy as np
import pandas as pd
import pytest

import zoo
from tests import oracle
from tests.corpora import DENSE, FISH, TREES
from tests.logit_oracle import LogDensity

WORDS = ["oak", "elm", "fir", "cod", "eel", "ray"]
VECTORS = np.repeat([[1, 0, 0], [-1, 0, 0]], 3, axis=0) + np.random.default_rng(0).normal(
    0, 0.1, (6, 3)
)


@pytest.mark.stan
def test_density_matches_the_embeddings_and_enumeration():
    model = zoo.ETM(k=2, vectors=dict(zip("0123", VECTORS[1:5, :2], strict=True)))
    data = model.stan_data(zoo.Corpus.from_counts(DENSE))

    def compute_log_density(**raw):
        density = LogDensity(data, raw)
        (phi,) = density.transform_embeddings(density.transform_scale("contrast") ** 2)
        origins = np.log(density.transform_rows("shares", np.zeros((1, 2)), 1.0)).repeat(4, axis=0)
        theta = density.transform_rows("theta", origins, density.transform_scale("spread") ** 2)
        return density.add_word_likelihood(DENSE, theta, [phi] * 4)

    shapes = {"contrast_raw": 1, "spread_raw": 1, "embedding_raw": (2, 2), "shares_raw": (1, 2)}
    oracle.assert_same_density(model, data, shapes | {"theta_raw": (4, 2)}, compute_log_density)


def fit_topics(corpus, vectors):
    return zoo.ETM(k=2, vectors=vectors).fit(corpus, "em", verbose=False).topics


def test_all_vector_formats_give_the_same_topics(two_themes, tmp_path):
    entries = list(zip([*map(str.title, WORDS), "other"], [*VECTORS, np.full(3, 9)], strict=True))
    lines = "".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in entries)
    records = (f"{word} ".encode() + vector.astype("<f4").tobytes() for word, vector in entries)
    (tmp_path / "a.txt").write_text(f"7 3\n{lines}")  # word2vec
    (tmp_path / "a.bin").write_bytes(b"7 3\n" + b"".join(records))
    (tmp_path / "b.txt").write_text(lines)  # GloVe
    crlf_content = (tmp_path / "b.txt").read_bytes().replace(b"\n", b"\r\n") + b". . . 1 2 3\n\n"
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(crlf_content))
    table = pd.DataFrame(VECTORS, WORDS)
    expected = fit_topics(two_themes, table)
    assert expected[WORDS[:3]].sum(axis=1).max() > 0.9
    files = [tmp_path / name for name in ("a.txt", "a.bin", "b.txt", "b.txt.gz")]
    for source in [*files, zoo.WordVectors.load(files[2]), 100 * table + 5]:
        np.testing.assert_allclose(fit_topics(two_themes, source), expected, atol=1e-3)


def test_saved_fit_stores_only_its_vocabularys_vectors(two_themes, tmp_path):
    zoo.WordVectors(pd.DataFrame([*VECTORS, [1, 2, 3]], [*WORDS, "zzz"])).save(tmp_path / "v.txt")
    zoo.ETM(k=2, vectors=tmp_path / "v.txt").fit(two_themes, "em").save(tmp_path / "fit.nc")
    (tmp_path / "v.txt").unlink()
    loaded = zoo.load(tmp_path / "fit.nc")
    assert sorted(loaded.model.vectors) == sorted(WORDS)
    assert loaded.model.fit(two_themes, "em", verbose=False).topics.equals(loaded.topics)


def test_unobserved_word_follows_its_nearest_embeddings():
    counts = np.repeat([[2, 2, 0, 0, 0, 0], [0, 0, 0, 2, 2, 0]], 6, axis=0)
    phi = fit_topics(zoo.Corpus.from_counts(counts, WORDS), pd.DataFrame(VECTORS[:, :1], WORDS))
    trees = phi.loc[phi["oak"].idxmax()]
    assert trees["fir"] > 10 * trees["ray"]


def test_missing_vectors_are_estimated_with_a_warning(two_themes):
    with pytest.warns(zoo.ZooWarning, match="16.7% of the tokens.*ray"):
        imputed_phi = fit_topics(two_themes, pd.DataFrame(VECTORS[:5], WORDS[:5]))
    for phi in (imputed_phi, fit_topics(two_themes, None)):
        assert phi["ray"].idxmax() == phi["cod"].idxmax() != phi["oak"].idxmax()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", b"oak 1 2\nelm 1\n", "Vector 2 has fewer than 2"),
        ("v.txt", b"oak 1 2\nelm 1 x\n", "v.txt.*'x'"),
        ("v.txt", b"oak 1 nan\n", "'oak' is not finite"),
        ("v.txt", b"5 2\noak 1 2\n", "gives 5 words"),
        ("v.txt", b"oak,1,2\n", "between spaces"),
        ("v.txt", b"", "between spaces"),
        ("v.txt", b"owl 1 2\n", "100.0% of the tokens, have no vector"),
        ("v.bin", b"2 3\noak 1234", "truncated"),
        ("absent.txt", None, "no such file"),
    ],
)
def test_invalid_vector_file_is_rejected_with_its_cause(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(zoo.InputError, match=message):
        fit_topics(zoo.Corpus.from_texts([TREES, FISH] * 6), tmp_path / name)
