"""Fit summaries, word vectors, and scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import zoo
from tests.corpora import FISH, TREES, run_command
from zoo.integrations.vectors import build_context_corpus

TEXTS, LABELS = [TREES, FISH] * 6, ["tree", "fish"] * 6


def fit_lda(texts, meta=None):
    corpus = zoo.Corpus.from_texts(texts, meta)
    fit = zoo.LDA(k=2, alpha=0.01, beta=0.01).fit(corpus, "cvb0", verbose=False)
    return fit, corpus, fit.topics["oak"].idxmax()


def test_relevance_downweights_a_word_common_to_all_topics():
    fit, _, _ = fit_lda([f"{text} big big big" for text in TEXTS])
    assert set(fit.top_words(1).word) == {"big"}
    assert "big" not in set(fit.top_words(3, relevance=0.3).word)


def test_top_documents_exclude_short_duplicate_and_empty_documents():
    fit, corpus, tree_topic = fit_lda(["oak", "the", *TEXTS, "oak elm fir ash yew " * 3])
    table = zoo.top_documents(fit, corpus, 3)
    assert table.id[table.topic == tree_topic].tolist() == [14, 2, 0]
    assert table.text[table.topic != tree_topic].iloc[0] == FISH


def test_topic_names_are_saved_and_preserve_topic_ids(tmp_path):
    fit, _, _ = fit_lda(TEXTS)
    fit.named({"1": "Second"}).save(tmp_path / "fit.nc")
    loaded = zoo.load(tmp_path / "fit.nc")
    assert loaded.names.to_dict() == {0: "", 1: "Second"} and loaded.topics.equals(fit.topics)
    assert loaded.named(["a", "b"]).titles == ["0 a", "1 b"] and fit.titles == ["0", "1"]
    with pytest.raises(zoo.InputError, match="no topic 2"):
        fit.named({2: "Third"})


def test_trends_include_empty_periods_and_exclude_missing_times():
    years = [2001, 2001, 2001, 2001, 2003, None, 2001]
    fit, corpus, tree_topic = fit_lda(
        [TREES, TREES, TREES, FISH, FISH, TREES, "the"], {"year": years}
    )
    table = zoo.trends(fit, corpus, "year").query(f"topic == {tree_topic}")
    assert table.time.tolist() == [2001, 2002, 2003] and table.documents.tolist() == [4, 0, 1]
    np.testing.assert_allclose(table["mean"], [0.75, np.nan, 0], atol=0.01)
    np.testing.assert_allclose(table.lower, [0.75 - 2.353 * 0.25, np.nan, np.nan], atol=0.01)


def test_contexts_are_windows_within_documents():
    corpus = zoo.Corpus.from_texts(["ash the elm fir oak", "ash ash"])
    expected = [[2, 1, 1, 0], [1, 0, 1, 1], [1, 1, 0, 1], [0, 1, 1, 0]]
    assert build_context_corpus(corpus, 2).counts.toarray().tolist() == expected


def test_word_vectors_from_the_command_line_are_in_word2vec_text_format(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS))
    output_path, query_flags = tmp_path / "vectors.txt", ("--near", "Oak", "--top", 2, "--json")
    result = run_command(
        "--data",
        tmp_path / "a.txt",
        "-k",
        2,
        "--out",
        output_path,
        *query_flags,
        module="zoo.vectors",
    )
    assert {row["word"] for row in json.loads(result.stdout)["Oak"]} == {"elm", "fir"}
    header, *rows = (line.split(" ") for line in output_path.read_text().splitlines())
    assert header == ["6", "2"]
    loaded, parsed = (
        zoo.WordVectors.load(output_path),
        {row[0]: np.array(row[1:], float) for row in rows},
    )
    np.testing.assert_allclose(loaded["cod"], parsed["cod"], rtol=1e-5)
    nearest = loaded.nearest("cod")
    expected = [np.sqrt(parsed["cod"] * parsed[word]).sum() for word in nearest.word]
    np.testing.assert_allclose(nearest.similarity, expected, atol=1e-5)
    with pytest.raises(zoo.InputError, match="no vector for 'yak'"):
        loaded.nearest("yak")


@pytest.mark.parametrize("preprocessors", [[], [CountVectorizer()]])
def test_the_transformer_is_tuned_within_a_pipeline(preprocessors):
    pipeline = make_pipeline(*preprocessors, zoo.TopicTransformer(), LogisticRegression())
    search = GridSearchCV(pipeline, {"topictransformer__k": [1, 2]}, cv=2, error_score="raise")
    assert search.fit(TEXTS, LABELS).best_params_ == {"topictransformer__k": 2}
    assert search.predict(["eel", "elm"]).tolist() == ["fish", "tree"]


def test_the_transformer_supports_scoring_and_accepts_labels_frames_and_tokens():
    search = GridSearchCV(zoo.TopicTransformer(), {"k": [1, 2]}, cv=2, error_score="raise")
    assert search.fit([text.split() for text in TEXTS]).best_params_ == {"k": 2}
    frame = pd.DataFrame({"body": TEXTS}, range(100, 112))
    transformer = zoo.TopicTransformer(model="nb", text="body").set_output(transform="pandas")
    probabilities = transformer.fit_transform(frame, LABELS)
    assert probabilities.index.equals(frame.index)
    assert probabilities["topictransformer1"].round().tolist() == [1, 0] * 6
    with pytest.raises(zoo.InputError, match="3 features, but .* is expecting 2"):
        zoo.TopicTransformer(2).fit(np.eye(2)).transform(np.eye(3))
