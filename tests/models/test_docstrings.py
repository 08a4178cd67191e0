"""Each model's docstring has a summary, its equations, its settings and its reference."""

import inspect
import re
from dataclasses import fields

import pytest

from zoo import models


@pytest.mark.parametrize("name", models.list_model_names())
def test_docstring_documents_every_setting_in_order(name):
    model_class = models.find_model_class(name)
    summary, body = inspect.getdoc(model_class).split("\n\n", 1)
    equations, parameters, reference = re.split(r"\n(?:Parameters|References)\n-+\n", body)
    assert "\n" not in summary and " ~ " in equations and re.search(r"\(\d{4}\)", reference)
    documented = ", ".join(re.findall(r"^(\w[\w, ]*) : ", parameters, re.MULTILINE)).split(", ")
    assert documented == [field.name for field in fields(model_class)]
