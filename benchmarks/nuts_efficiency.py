"""NUTS's effective samples a second for the slowest quantity, on the calibration's small corpora.

Each fit is one round of two chains on one core, with its warm start and warm-up counted. A row has
geometric means over the corpora.
"""

import argparse

from scipy.stats import gmean

from benchmarks.shared import Row, print_table, warm_up_model
from zoo.studies.cases import build_cases

MODELS = "pam", "ctm", "dtm", "gdtm", "dctm"
FIRST_SEED, CORPORA, DRAWS = 2100, 6, 1000


def measure_efficiency(name: str, corpus_count: int) -> Row:
    """Return the row of the model `name`."""
    (case,) = build_cases(name, "nuts", None, ("prior", "small"), False, {})
    rows = []
    for seed in range(FIRST_SEED, FIRST_SEED + corpus_count):
        _, corpus, model = case.build_replicate(seed)
        warm_up_model(model, corpus)
        fit = model.fit(corpus, "nuts", chains=2, threads=1, draws=DRAWS, verbose=False)
        steps = float(fit.sample_stats["n_steps"].mean())
        rows.append((fit.diagnostics.ess, fit.run["seconds"], steps))
    ess, seconds, steps = gmean(rows)
    return {"model": name, "ESS": ess, "seconds": seconds, "steps": steps, "rate": ess / seconds}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--corpora", type=int, default=CORPORA)
    flags = parser.parse_args()
    print_table([measure_efficiency(name, flags.corpora) for name in flags.models])
