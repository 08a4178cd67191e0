"""Fixtures that the reader tests share."""

import pytest

import zoo


@pytest.fixture
def read_content(tmp_path):
    """A function that writes `content` to the file `name`, and reads it with `zoo.read`."""

    def read_content(content, name="data.csv", **options):
        (tmp_path / name).write_text(content, "utf-8")
        return zoo.read(tmp_path / name, **options)

    return read_content
