import pytest

import zoo
from tests.reporting.fixtures import get_corpus


@pytest.fixture
def open_report(page, tmp_path):
    def write_and_open_report(fit, corpus=None, **options):
        path = tmp_path / "report.html"
        zoo.write_report(fit, get_corpus() if corpus is None else corpus, path, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("#matches .document")
        return path

    return write_and_open_report
