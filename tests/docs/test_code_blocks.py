"""Runs each page's Python and shell blocks in order. docs/developing.md has the conventions."""

import io
import re
import runpy
import shlex
import shutil
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.docs.fixture_files import write_fixture_files
from tests.docs.pages import PAGES, get_page_id, parse_code_blocks

EXECUTED_LANGUAGES = {"python", "sh"}
DISPLAYED_LANGUAGES = {"csv", "diff", "jinja", "json", "r", "stan", "text"}
MAX_SKIPPED_FRACTION = 0.1
NUMBER_PATTERN = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
BLOCKS = {page: parse_code_blocks(page) for page in PAGES}


def run_shell_line(line):
    """Run `python -m MODULE ARGUMENTS [> FILE]` in this process, and check its exit status.

    A subprocess would spend seconds on imports for each line.
    """
    if not (words := shlex.split(line, comments=True)):
        return
    assert words[:2] == ["python", "-m"], f"Only `python -m` commands can be tested: {line}"
    output_path = None
    if words[-2] == ">":
        *words, _, output_path = words
    exit_status = 0
    with (
        patch.object(sys, "argv", words[2:]),
        patch("signal.signal"),
        warnings.catch_warnings(),
        redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as stdout,
    ):
        try:
            runpy.run_module(words[2], run_name="__main__")
        except SystemExit as system_exit:
            exit_status = system_exit.code
    output = stdout.buffer.getvalue().decode()
    if output_path:
        Path(output_path).write_text(output, "utf-8")
    else:
        print(output, end="")
    assert exit_status == int("exit status 1" in line), f"{line}\n{output}"


def assert_output_matches(actual, expected):
    """Assert equal text, and numbers within 10% or 1, since processors round differently."""
    actual_words, expected_words = (
        NUMBER_PATTERN.sub(" ", text).split() for text in (actual, expected)
    )
    assert actual_words == expected_words, actual
    actual_numbers, expected_numbers = (
        [float(number.replace(",", "")) for number in NUMBER_PATTERN.findall(text)]
        for text in (actual, expected)
    )
    assert actual_numbers == pytest.approx(expected_numbers, rel=0.1, abs=1), actual


def run_code_blocks(blocks, namespace):
    """Run `blocks` in the working directory. The Python blocks share the globals `namespace`."""
    output = io.StringIO()
    for block in blocks:
        if block.marker == "output":
            assert_output_matches(output.getvalue(), block.source)
        if block.marker == "skip" or block.language not in EXECUTED_LANGUAGES:
            continue
        with redirect_stdout(output := io.StringIO()):
            if block.language == "python":
                # The padding gives a traceback the page's line numbers.
                padded_source = "\n" * block.line_number + block.source
                exec(compile(padded_source, block.page, "exec"), namespace)
            else:
                for line in block.source.replace("\\\n", " ").splitlines():
                    run_shell_line(line)


def list_page_cases():
    return [
        pytest.param(
            page,
            id=get_page_id(page),
            marks=[pytest.mark.stan] if any(block.marker == "stan" for block in blocks) else [],
        )
        for page, blocks in BLOCKS.items()
        if any(block.language in EXECUTED_LANGUAGES and block.marker != "skip" for block in blocks)
    ]


@pytest.fixture(scope="module", autouse=True)
def single_core():
    """Report one core, so that studies start no worker processes."""
    with patch("os.sched_getaffinity", return_value={0}, create=True):
        yield


@pytest.fixture(scope="module")
def page_inputs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fixture_files")
    return directory, write_fixture_files(directory)


@pytest.mark.slow
@pytest.mark.parametrize("page", list_page_cases())
def test_code_blocks_run(page, page_inputs, tmp_path, monkeypatch):
    template_directory, variables = page_inputs
    monkeypatch.chdir(shutil.copytree(template_directory, tmp_path / "page"))
    run_code_blocks(BLOCKS[page], variables | {"__name__": "__main__"})


def test_every_block_has_a_known_language():
    known_languages = EXECUTED_LANGUAGES | DISPLAYED_LANGUAGES
    blocks = [block for page_blocks in BLOCKS.values() for block in page_blocks]
    assert [block for block in blocks if block.language not in known_languages] == []


def test_few_blocks_are_skipped():
    skipped_flags = [
        block.marker == "skip"
        for blocks in BLOCKS.values()
        for block in blocks
        if block.language in EXECUTED_LANGUAGES
    ]
    assert sum(skipped_flags) <= MAX_SKIPPED_FRACTION * len(skipped_flags)


@pytest.mark.parametrize(
    ("markdown", "error_type"),
    [
        ("```python\nimport zoo\nzoo.raed('a.csv')\n```", AttributeError),
        ("```sh\npython -m zoo.fit lda --no-such-flag\n```", AssertionError),
        ("```sh\npython -m zoo.fit lda --data missing.csv\n```", AssertionError),
        ("```sh\npip install topic-zoo\n```", AssertionError),
        ("```python\nprint(4.0)\n```\n<!-- test: output -->\n```text\n7.0\n```", AssertionError),
        ("<!-- test: skip -->\n```python\npass\n```", AssertionError),
    ],
)
def test_a_wrong_block_fails(markdown, error_type, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (page := tmp_path / "page.md").write_text(markdown)
    with pytest.raises(error_type):
        run_code_blocks(parse_code_blocks(page), {})
