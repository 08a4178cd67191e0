"""A corpus with a known effect, trend and correlation, and its fits, for the report's tests."""

from functools import cache

import numpy as np
import pandas as pd

import zoo

THEMES = [
    ["oak", "elm", "ash"],
    ["cod", "eel", "gar"],
    ["owl", "jay", "tit"],
    ["ant", "bee", "fly"],
]
MARKUP = "</script><img src=x onerror=window.ran=1>"
PARTIES = ["left", MARKUP]


@cache
def get_corpus():
    """Trees are commoner in the second party, fish rise with year, and coin has no effect."""
    rng = np.random.default_rng(0)
    party, year = np.arange(240) % 2, 2000 + np.arange(240) // 40
    logits = rng.normal(0, 0.7, (240, 4))
    logits[:, 0] += 1.5 * party
    logits[:, 1] += 0.5 * (year - 2002)
    logits[:, 2:] += rng.normal(0, 1.5, (240, 1))  # birds and insects occur together
    theta = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    texts = [" ".join(rng.choice(np.ravel(THEMES), 120, p=row.repeat(3) / 3)) for row in theta]
    meta = {"party": np.array(PARTIES)[party], "year": year, "coin": rng.choice(["a", "b"], 240)}
    return zoo.Corpus.from_tokens(
        [text.split() for text in texts], pd.DataFrame(meta | {"private": "secret"})
    )


@cache
def get_fit(name):
    model = {"dmr": zoo.DMR(k=4, covariates="party + coin"), "ctm": zoo.CTM(k=4)}[name]
    return model.fit(get_corpus(), replicates=16, starts=4, threads=1, verbose=False)


@cache
def get_content_fit():
    """Return a fit of STM, and its corpus, in which the left party says "pine" for "oak"."""
    corpus = get_corpus()
    documents = [
        ["pine" if word == "oak" and party == "left" else word for word in words]
        for words, party in zip(corpus.texts, corpus.meta["party"], strict=True)
    ]
    corpus, model = zoo.Corpus.from_tokens(documents, corpus.meta), zoo.STM(k=4, content="party")
    return model.fit(corpus, replicates=8, starts=2, threads=1, verbose=False), corpus


def find_topic(fit, word):
    return fit.topics[word].idxmax()
