import os
from unittest.mock import patch

import pytest
from hypothesis import settings

import zoo
from tests.corpora import FISH, TREES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as `quick` every test that is marked neither `stan` nor `slow`."""
    for item in items:
        if "two_theme_fit" in item.fixturenames:
            item.add_marker("stan")
        if not (item.get_closest_marker("stan") or item.get_closest_marker("slow")):
            item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Without the marker `stan` the cache is unusable, so that compiling fails the test."""
    with patch.dict(
        os.environ, {} if item.get_closest_marker("stan") else {"ZOO_CACHE": os.devnull}
    ):
        return (yield)


@pytest.fixture(scope="session")
def two_themes():
    return zoo.Corpus.from_texts([TREES] * 6 + [FISH] * 6)


@pytest.fixture(scope="session")
def two_theme_fit(two_themes):
    return zoo.LDA(k=2).fit(two_themes, "nuts", verbose=False)
