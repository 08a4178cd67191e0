"""The choice of the named, the default and the fastest method."""

import pytest

import zoo
from zoo.inference.planning import Options, Workload
from zoo.inference.selection import (
    list_supported_methods,
    parse_method,
    select_default_method,
    select_fastest_method,
)


@pytest.mark.parametrize(
    ("model", "token_count", "document_count", "options", "expected"),
    [
        (zoo.LDA, 10**4, 100, {}, "gibbs"),
        (zoo.LDA, 10**4, 200, {}, "bootstrap"),
        (zoo.LDA, 10**7, 10**5, {}, "bootstrap"),
        (zoo.LDA, 10**7, 10**5, {"chains": 2}, "cvb0"),
        (zoo.LDA, 10**9, 10**7, {}, "online"),
        (zoo.GaP, 10**3, 20, {}, "nuts"),
        (zoo.GaP, 10**6, 100, {}, "bootstrap"),
        (zoo.GaP, 10**6, 10**4, {"refine": False}, "advi"),
        (zoo.GaP, 10**9, 10**7, {}, "em"),
    ],
)
def test_the_default_method_depends_on_the_corpus_size_and_the_options(
    model, token_count, document_count, options, expected
):
    sizes = {"document_count": document_count, "word_count": 1000, "topic_count": 20}
    workload = Workload(token_count // 2, token_count // 2, token_count, **sizes)
    method = select_default_method(list_supported_methods(model), Options(**options), workload)
    assert method.name == expected


@pytest.mark.parametrize("index", [0, len(zoo.CTM.methods)], ids=["first", "last"])
def test_adding_gibbs_to_an_em_model_does_not_change_its_fastest_method(monkeypatch, index):
    methods = list(zoo.CTM.methods)
    methods.insert(index, "gibbs")
    monkeypatch.setattr(zoo.CTM, "methods", tuple(methods))
    assert parse_method(zoo.CTM(), "gibbs").name == "gibbs"
    assert select_fastest_method(zoo.CTM()).name == "em"


@pytest.mark.parametrize("name", ["gibbs", "NUTS", ["nuts"], 3])
def test_an_unsupported_method_raises_an_error_that_lists_the_supported_ones(name):
    with pytest.raises(zoo.InputError, match=r"CTM has no method .* It has: .*nuts"):
        parse_method(zoo.CTM(), name)
