"""`stem=True`, and the spellings that a vocabulary shows."""

import pytest

import zoo

TEXTS = ["Ferries and ferries connected a ferry", "Tides connected the tides, connecting"] * 3


def save_and_load(corpus, directory):
    zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).save(directory / "fit.nc")
    return zoo.load(directory / "fit.nc")


def count_words(corpus):
    return {word: n for word, n in zip(corpus.vocab, corpus.word_counts, strict=True) if n}


def test_stem_is_displayed_as_its_most_frequent_spelling():
    corpus = zoo.Corpus.from_texts(TEXTS, stem=True)
    assert count_words(corpus) == {"connected": 9, "ferries": 9, "tides": 6}
    german = zoo.Corpus.from_texts(["Die Häuser, Häuser und das Haus"], language="de", stem=True)
    assert count_words(german) == {"häuser": 3}


def test_stop_words_are_removed_before_stemming():
    corpus = zoo.Corpus.from_texts(["several several severe because mine mines"], stem=True)
    assert count_words(corpus) == {"mines": 1, "severe": 1}


def test_phrases_and_synonyms_match_every_inflection():
    texts = [f"a{n} united states b{n} state c{n} units d{n}" for n in range(6)]
    texts += [f"e{n} unite states f{n} g{n} h{n} i{n} j{n} k{n} l{n}" for n in range(4)]
    texts += ["automobiles, cars, cars, " + " ".join(f"x{n}" for n in range(100))]
    options = {"stem": True, "phrases": True, "synonyms": {"automobile": "car"}}
    counts = count_words(zoo.Corpus.from_texts(texts, **options))
    assert (counts["united_states"], counts["car"]) == (10, 3)


@pytest.mark.parametrize("is_corpus", [False, True])
def test_new_text_takes_the_spellings_of_the_fit(tmp_path, is_corpus):
    fit = save_and_load(zoo.Corpus.from_texts(TEXTS, stem=True), tmp_path)
    texts = ["connections connections ferry tide"]
    documents = zoo.Corpus.from_texts(texts, stem=True) if is_corpus else texts
    assert count_words(fit.encode_documents(documents)) == {
        "connected": 2,
        "ferries": 1,
        "tides": 1,
    }


def test_updates_add_stems_and_exclude_filtered_stems(tmp_path):
    texts = [f"{text} boats" for text in TEXTS]
    fit = save_and_load(zoo.Corpus.from_texts(texts, stem=True, max_share=0.99), tmp_path)
    fit.update(["docks docks docking ferry boat"], verbose=False).save(tmp_path / "updated.nc")
    updated = zoo.load(tmp_path / "updated.nc")
    assert updated.vocab == ["ferries", "tides", "docks"]
    assert count_words(updated.encode_documents(["docked"])) == {"docks": 1}


def test_a_stream_chooses_spellings_over_all_batches(tmp_path):
    batches = ["ferry tides e-mail", "ferries ferries tide tides docks", "dock dock mail"]
    for index, text in enumerate(batches):
        (tmp_path / f"{index}.txt").write_text(text)
    options = {"stem": True, "more_stop_words": ["e-mail"]}
    stream = zoo.stream(tmp_path, **options)
    assert count_words(stream) == {"dock": 3, "ferries": 3, "mail": 1, "tides": 3}
    assert stream.pipeline.spellings == zoo.Corpus.from_texts(batches, **options).pipeline.spellings


def test_the_transformer_stems_new_text():
    transformer = zoo.TopicTransformer(2, cleaning={"stem": True}).fit(TEXTS)
    inflected, fitted, other = transformer.transform(["ferrying", "ferries", "tide"])
    assert inflected == pytest.approx(fitted) and inflected != pytest.approx(other)
