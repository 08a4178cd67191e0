"""The course's notebooks: their structure, stored outputs, links and execution."""

import json
import re
import subprocess
import sys

import pytest

from tests.corpora import ROOT

LESSONS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SOLUTIONS = sorted((ROOT / "notebooks" / "solutions").glob("*.ipynb"))
ABSOLUTE_PATH = re.compile(r"(?<![\w.])/(?:home|Users|root|tmp|var|usr|opt|work)/|\b[A-Z]:\\")


def parametrize_paths(paths):
    return pytest.mark.parametrize(
        "path", paths, ids=lambda path: f"{path.parent.name}/{path.stem}"
    )


def read_cells(path, cell_type):
    cells = json.loads(path.read_bytes())["cells"]
    return [cell for cell in cells if cell["cell_type"] == cell_type]


def read_markdown(path):
    return "\n\n".join("".join(cell["source"]) for cell in read_cells(path, "markdown"))


def read_outputs(path):
    return [output for cell in read_cells(path, "code") for output in cell["outputs"]]


def test_lessons_and_solutions_have_the_same_file_names():
    assert LESSONS
    assert [path.name for path in SOLUTIONS] == [path.name for path in LESSONS]


@parametrize_paths(LESSONS)
def test_lesson_has_goals_equations_figures_and_reading(path):
    markdown = read_markdown(path)
    assert "**Goals.**" in markdown
    assert "$$" in markdown
    assert re.findall("(?m)^## (.*)", markdown)[-2:] == ["Exercises", "Reading"]
    assert sum("image/png" in output.get("data", ()) for output in read_outputs(path)) >= 3


@parametrize_paths(LESSONS)
def test_every_exercise_has_a_solution(path):
    exercises = re.findall(r"(?m)^(\d+)\. (.*)", read_markdown(path).partition("## Exercises")[2])
    solutions = re.findall(
        r"(?ms)^## Exercise (\d+)\n\n> ([^\n]*)(.*?)(?=^## |\Z)",
        read_markdown(path.parent / "solutions" / path.name),
    )
    assert exercises
    assert [(number, question) for number, question, _ in solutions] == exercises
    assert all(answer.strip() for _, _, answer in solutions)


@parametrize_paths(LESSONS + SOLUTIONS)
def test_stored_outputs_are_from_a_complete_run_and_have_no_absolute_path(path):
    execution_counts = [cell["execution_count"] for cell in read_cells(path, "code")]
    assert execution_counts == list(range(1, len(execution_counts) + 1))
    for output in read_outputs(path):
        assert output["output_type"] != "error"
        for media_type, lines in output.get("data", {"text/plain": output.get("text")}).items():
            if media_type.startswith("text/"):
                assert not ABSOLUTE_PATH.search("".join(lines))


@parametrize_paths(LESSONS + SOLUTIONS)
def test_relative_links_resolve(path):
    targets = re.findall(r"\]\(([^):#]+)\)", read_markdown(path))
    assert targets
    assert [target for target in targets if not (path.parent / target).exists()] == []


@pytest.mark.slow
def test_run_script_executes_a_lesson_and_its_solutions_without_saving():
    paths = [path for path in LESSONS + SOLUTIONS if path.name.startswith("7-")]
    modification_times = [path.stat().st_mtime_ns for path in paths]
    command = [sys.executable, ROOT / "notebooks" / "run.py", "7", "--check"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("7-tags-and-labels.ipynb") == 2
    assert [path.stat().st_mtime_ns for path in paths] == modification_times
