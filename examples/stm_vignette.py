"""The steps of the vignette of R's stm, on its corpus poliblog5k.

Usage: python examples/stm_vignette.py CORPUS.ldac VOCAB.txt META.csv OUTPUT_DIRECTORY
"""

import sys
from pathlib import Path

import zoo

counts, vocab, meta, output = map(Path, sys.argv[1:])
corpus = zoo.read(counts, vocab=vocab, meta=meta)
model = zoo.STM(k=20, covariates="rating + bs(day, df=10)")
fit = model.fit(corpus)
print(fit.top_words(7, rank_by="frex").groupby("topic")["word"].agg(", ".join))
print(zoo.top_documents(fit, corpus, n=2))
print(fit.effects().query("covariate == 'rating'"))
output.mkdir(exist_ok=True)
zoo.plots.expected_shares(fit, "day", by="rating").savefig(output / "trend.png")
zoo.plots.correlations(fit).savefig(output / "correlations.png")

content_fit = zoo.STM(k=20, covariates=model.covariates, content="rating").fit(corpus)
print(content_fit.content_words(n=3))
zoo.plots.content_words(content_fit).savefig(output / "content.png")

comparison = zoo.choose_k(model, corpus, [7, 10, 20])
print(comparison)
zoo.plots.coherence_exclusivity(comparison).savefig(output / "choice_of_k.png")
