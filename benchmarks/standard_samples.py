"""NB, UM, LDA, PAM and GaP on both standard samples: topic error and held-out words.

A fifth of each document's tokens is held out. NB's label is a document's largest true topic.
"""

import argparse
from typing import Any

import numpy as np

import zoo
from benchmarks.shared import compute_perplexity, compute_topic_error, print_table, split_tokens
from simulate import lda
from zoo.core.arrays import normalise_rows

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="advi")
    method = parser.parse_args().method
    rows = []
    for preset in ("short", "long"):
        sizes: Any = lda.PRESETS[preset]
        sample = lda.simulate(1, **sizes)
        phi, theta = sample.truth["phi"], sample.truth["theta"]
        observed, held_out = split_tokens(sample.counts, observed_fraction=0.8)
        corpus = zoo.Corpus.from_counts(observed, meta={"label": theta.argmax(axis=1)})
        unigram_phi = np.tile(normalise_rows(np.ravel(observed.sum(axis=0)) + 0.5), (len(phi), 1))
        results = {"truth": (theta, phi, np.nan), "no topics": (theta, unigram_phi, np.nan)}
        for model in (zoo.NB(label="label"), zoo.UM(), zoo.LDA(), zoo.PAM(), zoo.GaP()):
            fit = model.fit(corpus, method, refine=False, verbose=False)
            results[type(model).__name__] = fit.mean("theta"), fit.mean("phi"), fit.run["seconds"]
        for name, (shares, topics, seconds) in results.items():
            scores = {
                "topic error": compute_topic_error(topics, phi),
                "perplexity": compute_perplexity(held_out, shares, topics),
            }
            rows.append({"sample": preset, "model": name, **scores, "seconds": seconds})
    print_table(rows)
