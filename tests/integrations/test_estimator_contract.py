"""TopicTransformer against scikit-learn's estimator checks and its input conventions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.utils import estimator_checks

import zoo
from tests.corpora import FISH, TREES

TEXTS = [TREES, FISH] * 6
COUNTS = pd.DataFrame([[3, 2, 0], [0, 1, 4]] * 6, columns=["oak", "sun", "cod"])


@pytest.fixture
def topic_transformer():
    return zoo.TopicTransformer(2, threads=1)


@pytest.mark.filterwarnings("ignore::zoo.ZooWarning")  # random counts include empty documents
@estimator_checks.parametrize_with_checks([zoo.TopicTransformer(2, threads=1)])
def test_estimator_check_passes(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "column",
    [np.array(TEXTS)[:, None], np.array(TEXTS, object)[:, None], pd.DataFrame({"body": TEXTS})],
    ids=["string array", "object array", "DataFrame"],
)
def test_one_column_of_texts_equals_a_list_of_texts(topic_transformer, column):
    expected = topic_transformer.fit_transform(TEXTS)
    np.testing.assert_array_equal(topic_transformer.transform(column), expected)
    np.testing.assert_array_equal(topic_transformer.fit_transform(column), expected)
    assert sorted(topic_transformer.fit_.vocab) == ["cod", "eel", "elm", "fir", "oak", "ray"]


def test_column_transformer_can_select_the_text_column_by_a_list(topic_transformer):
    pipeline = make_column_transformer((topic_transformer, ["body"])).set_output(transform="pandas")
    proportions = pipeline.fit_transform(pd.DataFrame({"body": TEXTS, "year": 2000}))
    np.testing.assert_array_equal(proportions, topic_transformer.fit_transform(TEXTS))


def test_invalid_text_input_error_names_the_cause(topic_transformer):
    with pytest.raises(zoo.InputError, match="2 columns of text"):
        topic_transformer.fit(np.array([TEXTS, TEXTS]).T)
    with pytest.raises(zoo.InputError, match="Document 0 .* not text"):
        topic_transformer.fit([np.nan, *TEXTS])


def test_input_attributes_describe_the_latest_fit(topic_transformer):
    topic_transformer.fit(COUNTS)
    assert topic_transformer.n_features_in_ == 3
    assert list(topic_transformer.feature_names_in_) == topic_transformer.fit_.vocab == list(COUNTS)
    with pytest.raises(zoo.InputError, match="same order"):
        topic_transformer.transform(COUNTS.iloc[:, ::-1])
    topic_transformer.fit(text.split() for text in TEXTS)
    assert not {"n_features_in_", "feature_names_in_"} & vars(topic_transformer).keys()
    with pytest.raises(zoo.InputError, match="3 columns, and the fit has 6"):
        topic_transformer.transform(COUNTS.to_numpy())


def test_fit_to_unnamed_columns_matches_a_frame_by_position(topic_transformer):
    expected = topic_transformer.fit_transform(COUNTS.to_numpy())
    with pytest.warns(UserWarning, match="fitted without feature names"):
        np.testing.assert_array_equal(topic_transformer.transform(COUNTS), expected)


def test_first_column_of_a_count_frame_may_name_the_rows(topic_transformer):
    named_counts = COUNTS.rename(index="d{}".format).reset_index()
    expected = topic_transformer.fit_transform(COUNTS)
    np.testing.assert_array_equal(topic_transformer.fit_transform(named_counts), expected)


def test_label_lists_fill_the_setting_labels():
    texts, labels = (
        ["oak elm", "cod eel", "oak cod"] * 4,
        [["tree"], ["fish"], ["tree", "fish"]] * 4,
    )
    fitted = zoo.TopicTransformer(model="llda").fit(texts, labels)
    assert fitted.fit_.titles == ["fish", "tree", "(background)"]
    with pytest.raises(zoo.InputError, match="DMR needs covariates"):
        zoo.TopicTransformer(model="dmr").fit(texts)
