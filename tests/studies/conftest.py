import pytest

from zoo.studies import runs


@pytest.fixture
def in_process(monkeypatch):
    """Run in this process, which is faster than starting workers."""

    def execute_serially(pending, _):
        yield from enumerate(map(runs.execute_run, pending))

    monkeypatch.setattr(runs, "_execute_in_processes", execute_serially)
