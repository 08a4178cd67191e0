"""Each result belongs to the document with that content, whatever its row or id."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import zoo
from tests.corpora import FISH, TREES, run_command
from zoo.data.fingerprints import fingerprint_counts
from zoo.inference.selection import select_fastest_method
from zoo.results.documents import exclude_fitted, get_proportions
from zoo.results.identity import DOCUMENT_AXIS, find_duplicates

THEMES = np.array(
    [["oak", "elm", "fir", "ash", "yew", "box"], ["cod", "eel", "ray", "gar", "ide", "dab"]]
)
NO_CUTS = {"stop_words": [], "min_docs": 1, "max_share": 1}


def make_table(row_count, seed, lengths=(30,)):
    """Texts whose share of the second theme rises with the year."""
    rng = np.random.default_rng(seed)
    years = 2001 + np.arange(row_count) % 4
    shares = rng.beta(years - 2000.5, 2004.5 - years)
    texts = [
        " ".join(THEMES[rng.binomial(1, share, length), rng.integers(6, size=length)])
        for share, length in zip(shares, rng.choice(lengths, row_count), strict=True)
    ]
    return pd.DataFrame({"text": texts, "year": years, "label": np.where(shares < 0.5, "a", "b")})


def read_table(table):
    """Reset the index, as writing and reading a file does."""
    return zoo.read(table.reset_index(drop=True), **NO_CUTS)


TABLE, BATCH = make_table(40, 1), make_table(20, 2)


def fit_table(table, model=None):
    model = model or zoo.LDA(k=2)
    return model.fit(read_table(table), select_fastest_method(model).name, threads=1, verbose=False)


def strip_fingerprints(fit):
    return replace(fit, record=fit.record.drop_dims(DOCUMENT_AXIS))


@cache
def get_fit(version=2):
    return fit_table(TABLE) if version == 2 else strip_fingerprints(get_fit())


def get_table_proportions(fit, table):
    return get_proportions(fit, read_table(table))[1].to_numpy()


for_each_format = pytest.mark.parametrize("version", [1, 2])
for_each_update_mode = pytest.mark.parametrize("how", ["joint", "all", "alone"])


def update_fit(fit, table, how, old=TABLE, **options):
    old_corpus = read_table(old) if how == "all" else None
    return fit.update(read_table(table), how, old_corpus, threads=1, verbose=False, **options)


def test_fingerprints_are_stable_and_ignore_vocabulary_order():
    corpus = zoo.Corpus.from_counts([[2, 1], [0, 0]], ["oak", "猫"])
    assert fingerprint_counts(corpus).tolist() == [14351479681274456700, 0]
    for same in (corpus.in_vocabulary(["elm", "猫", "oak"]), zoo.stream(corpus)):
        np.testing.assert_array_equal(fingerprint_counts(same), fingerprint_counts(corpus))


@for_each_format
def test_an_unchanged_corpus_gets_the_stored_proportions(version):
    np.testing.assert_array_equal(
        get_table_proportions(get_fit(version), TABLE), get_fit().proportions
    )


@for_each_format
@pytest.mark.parametrize(
    "rows",
    [
        TABLE.sort_values("text").index,
        [3, 1, 2, 0, *range(4, 40)],
        range(5, 20),
        [*range(40), 7, 7],
    ],
    ids=["sorted", "swapped", "filtered", "repeated"],
)
def test_proportions_are_matched_by_content(version, rows):
    actual = get_table_proportions(get_fit(version), TABLE.loc[rows])
    expected = get_fit().proportions.loc[rows]
    np.testing.assert_allclose(actual, expected, rtol=0, atol=0.02 if version == 1 else 0)


def test_edited_and_added_rows_are_inferred():
    table = pd.concat([TABLE, BATCH], ignore_index=True)
    table.loc[[0, 1], "text"] = [FISH, ""]
    actual, inferred = (
        get_table_proportions(get_fit(), table),
        get_fit().transform(list(table.text[40:])),
    )
    np.testing.assert_array_equal(actual[2:40], get_fit().proportions[2:])
    np.testing.assert_allclose(actual[40:], inferred, atol=1e-6)
    assert actual[0].argmax() == get_fit().topics["cod"].idxmax()
    np.testing.assert_allclose(actual[1], get_fit().mean("alpha") / get_fit().mean("alpha").sum())


@for_each_format
@pytest.mark.parametrize(
    "model",
    [zoo.NB(label="label"), zoo.DMR(k=2, covariates="year"), zoo.DTM(k=2, time="year")],
    ids=lambda model: model.name,
)
def test_copies_with_other_metadata_keep_their_own_proportions(model, version):
    copies = pd.DataFrame({"text": ["oak cod"] * 2 + [""] * 2, "year": [2001, 2004] * 2})
    table = pd.concat([TABLE, copies.assign(label=["a", "b"] * 2)], ignore_index=True)
    fit = fit_table(table, model)
    stored, rows = fit.proportions.to_numpy(), [*range(40), 41, 40, 43, 42]
    assert abs(stored[40] - stored[41]).max() > 0.2
    actual = get_table_proportions(
        fit if version == 2 else strip_fingerprints(fit), table.loc[rows]
    )
    np.testing.assert_allclose(actual[40:], stored[rows][40:], atol=0.05 * (version == 1))


def test_an_edited_covariate_is_inferred():
    fit, table = fit_table(TABLE, zoo.DMR(k=2, covariates="year")), TABLE.assign(year=2004)
    is_edited = (TABLE.year != 2004).to_numpy()
    expected = np.where(is_edited[:, None], fit.transform(read_table(table)), fit.proportions)
    np.testing.assert_array_equal(get_table_proportions(fit, table), expected)


@for_each_format
def test_trends_top_documents_and_checks_ignore_row_order(version):
    fit, corpora = get_fit(version), [read_table(TABLE), read_table(TABLE.sort_values("text"))]
    before, after = (zoo.trends(fit, corpus, "year")["mean"] for corpus in corpora)
    np.testing.assert_allclose(after, before, atol=0.01)
    before, after = (zoo.top_documents(fit, corpus, 1).text.tolist() for corpus in corpora)
    assert after == before
    before, after = (zoo.predictive_checks(fit, corpus) for corpus in corpora)
    np.testing.assert_allclose(after["upper"], before["upper"], atol=0.2 if version == 1 else 0)
    with pytest.raises(zoo.InputError, match="whole corpus"):
        zoo.predictive_checks(fit, read_table(make_table(40, 3)))


@pytest.mark.slow
def test_apply_and_export_match_a_sorted_file_by_content(tmp_path):
    get_fit().save(tmp_path / "fit.nc")
    table = TABLE.sort_values("text")
    table.to_csv(tmp_path / "sorted.csv", index=False)
    flags = "--data", tmp_path / "sorted.csv", "--export", tmp_path / "tables", "--json"
    result = run_command(tmp_path / "fit.nc", *flags, module="zoo.apply")
    expected = get_fit().proportions.loc[table.index].to_numpy()
    printed = pd.read_json(io.StringIO(result.stdout), precise_float=True).set_index("id")
    np.testing.assert_array_equal(printed, expected)
    exported = pd.read_csv(tmp_path / "tables" / "proportions.csv", dtype=str)
    np.testing.assert_array_equal(list(map(float, exported.proportion)), expected.ravel())


@for_each_format
def test_a_score_excludes_fitted_documents(version):
    with pytest.raises(zoo.InputError, match="the ones that were fitted"):
        exclude_fitted(get_fit(version), read_table(TABLE.sort_values("text")))
    with pytest.warns(zoo.ZooWarning, match="excludes documents 20, 21"):
        assert len(exclude_fitted(get_fit(version), read_table(pd.concat([BATCH, TABLE])))) == 20


@for_each_update_mode
def test_an_update_refuses_documents_that_the_fit_has(how):
    updated, combined = update_fit(get_fit(), BATCH, how), pd.concat([TABLE, BATCH])
    np.testing.assert_array_equal(
        get_table_proportions(updated, combined[::-1]), updated.proportions[::-1]
    )
    for repeated in (TABLE[::-1], BATCH, pd.concat([make_table(20, 3), TABLE[7:8]])):
        with pytest.raises(zoo.InputError, match="already has"):
            update_fit(updated, repeated, how, combined)
    assert len(update_fit(updated, BATCH, how, combined, allow_duplicates=True).proportions) == 80


@for_each_update_mode
@pytest.mark.filterwarnings("ignore:The fit knows no word")
def test_an_update_accepts_shared_empty_and_short_texts(how):
    short = pd.DataFrame({"text": ["", "oak", "cod eel"]})
    old = pd.concat([TABLE, short])
    fit = fit_table(old)
    assert len(update_fit(fit, pd.concat([short, BATCH[:1]]), how, old).proportions) == 47
    assert len(update_fit(fit, short, how, old).proportions) == 46


def test_a_repeated_batch_of_short_texts_is_refused():
    table = pd.DataFrame({"text": [TREES, FISH] * 3})
    with pytest.raises(zoo.InputError, match="already has"):
        update_fit(fit_table(table), table, "joint")


def test_documents_are_recognised_after_their_rare_words_join_the_vocabulary():
    texts = [f"{TABLE.text[0]} gnu", *TABLE.text[1:]]
    corpus = zoo.Corpus.from_texts(texts, **NO_CUTS | {"min_docs": 2})
    fit = zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False).update(["gnu cod"], verbose=False)
    assert "gnu" in fit.vocab and "gnu" not in corpus.vocab
    np.testing.assert_array_equal(get_proportions(fit, corpus)[1], fit.proportions[:40])
    with pytest.raises(zoo.InputError, match="already has"):
        fit.update(texts[:1])


@for_each_update_mode
def test_a_format_1_fit_refuses_its_documents_before_and_after_an_update(how):
    table = make_table(40, 4, range(20, 60))
    fit = strip_fingerprints(fit_table(table))
    updated, combined = update_fit(fit, BATCH, how, table), pd.concat([table, BATCH])
    for repeated in (table[::-1], pd.concat([make_table(5, 3), table[10:30]])):
        for current_fit, old in ((fit, table), (updated, combined)):
            with pytest.raises(zoo.InputError, match="already has"):
                update_fit(current_fit, repeated, how, old)


@for_each_format
def test_old_documents_are_matched_by_content(version):
    updated = update_fit(get_fit(version), BATCH, "all", TABLE[::-1])
    np.testing.assert_allclose(
        get_table_proportions(updated, TABLE), get_fit().proportions, atol=0.1
    )
    if version == 2:
        np.testing.assert_allclose(updated.proportions[:40], get_fit().proportions, atol=0.1)
    with pytest.raises(zoo.InputError, match="its content differs"):
        update_fit(get_fit(version), BATCH, "all", make_table(40, 3))


def test_a_short_fitted_text_is_recognised_with_its_rare_words():
    rare_text = "oak gnu yak emu kea tui"
    corpus = zoo.Corpus.from_texts([rare_text, *TABLE.text], **NO_CUTS | {"min_docs": 2})
    fit = zoo.LDA(k=2).fit(corpus, "cvb0", verbose=False)
    batch = fit.as_corpus([rare_text, "oak ibis lark wren kite swan", *BATCH.text[:3]])
    assert "gnu" not in fit.vocab
    assert find_duplicates(fit, batch).tolist() == [True, False, False, False, False]


def test_top_documents_accepts_a_list_of_texts():
    expected = zoo.top_documents(get_fit(), read_table(TABLE))
    pd.testing.assert_frame_equal(zoo.top_documents(get_fit(), list(TABLE.text)), expected)


def test_saving_never_discards_another_update_of_the_file(tmp_path):
    fit, path = fit_table(TABLE), tmp_path / "fit.nc"
    fit.save(path)
    fit.save(tmp_path / "backup.nc")
    update_fit(zoo.load(path), BATCH, "joint").save(path)
    for stale_fit in (fit, fit.named(["a", "b"]), update_fit(fit, make_table(25, 3), "joint")):
        with pytest.raises(zoo.InputError, match="would be lost"):
            stale_fit.save(path)
    assert len(zoo.load(path).proportions) == 60
    fit_table(TABLE).save(path)  # an unrelated fit replaces the file
    assert len(zoo.load(path).proportions) == 40


def test_successive_updates_can_be_saved_to_one_path(tmp_path):
    fit, path = fit_table(TABLE), tmp_path / "fit.nc"
    for seed in (2, 3):
        fit.save(path)
        fit = update_fit(fit, make_table(20, seed), "joint")
    fit.save(path)
    assert len(zoo.load(path).proportions) == 80


@pytest.mark.parametrize("how", ["joint", "alone"])
def test_a_batch_of_mostly_unknown_words_is_refused_the_second_time(how):
    batch = ["gnu yak emu kea tui oak elm", "ibis lark wren kite swan cod eel"]
    updated = get_fit().update(batch, "alone", verbose=False)
    with pytest.raises(zoo.InputError, match="already has"):
        updated.update(batch, how, verbose=False)
    different = ["moose bison tapir okapi lemur oak elm"]
    assert len(updated.update(different, how, verbose=False).proportions) == 43


def test_updating_a_format_1_fit_warns_that_duplicates_can_be_missed():
    with pytest.warns(zoo.ZooWarning, match="format 1"):
        update_fit(get_fit(1), TABLE[:5], "joint")


def test_a_filtered_series_continues_the_numbering_of_the_fit():
    updated = get_fit().update(BATCH.text[BATCH.year != 2002], verbose=False)
    assert updated.proportions.index.tolist() == list(range(55))
