"""CVB0 and Gibbs against tomotopy, topica, gensim and scikit-learn, with equal priors and scoring.

The target is the perplexity of tomotopy's 1,000 sweeps. Another peer is stopped once it is within
1% of that, or has taken 15 times as long as CVB0. Each of our points is a whole `fit`.
"""

import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import zoo
from benchmarks import peers, shared
from benchmarks.peers import ALPHA, BETA
from benchmarks.shared import Row, time_call
from zoo.data.corpus import Corpus
from zoo.inference.mcmc import chains
from zoo.inference.search import Search

CASES = "ap:20 ap:100 ap:500 poliblog5k:20 poliblog5k:100 newsgroups20:20 newsgroups20:100"
CVB0_ITERATION_LIMITS = 4, 6, 8, 10, 13, 16, 20, 26, None
MAX_TIME_RATIO, MAX_PERPLEXITY_RATIO = 15, 1.01


def compare_convergence(
    train: Corpus, test: Corpus, k: int, threads: int, gensim_python: str | None
) -> tuple[Row, list[Row]]:
    """Return the summary row, and a row for each point of every time-perplexity curve."""
    points: dict[str, list[tuple[float, float]]] = {}

    def record_point(tool: str, seconds: float, phi: Any) -> float:
        score = shared.compute_completion_perplexity(test.counts, phi, np.full(k, ALPHA))
        points.setdefault(tool, []).append((seconds, score))
        return score

    def get_seconds_to_threshold(tool: str) -> float:
        return min(
            (seconds for seconds, score in points[tool] if score <= threshold), default=np.inf
        )

    for seconds, phi in peers.iterate_tomotopy_curve(train.counts, k, threads):
        threshold = MAX_PERPLEXITY_RATIO * record_point("tomotopy", seconds, phi)
    fit = partial(zoo.LDA(k, ALPHA, BETA).fit, train, "cvb0", threads=threads, verbose=False)
    fit(iterations=1)
    for max_iterations in CVB0_ITERATION_LIMITS:
        if not (max_iterations and "ours" in points and get_seconds_to_threshold("ours") < np.inf):
            result, seconds = time_call(partial(fit, iterations=max_iterations))
            record_point("ours", seconds, result.mean("phi"))
    other_curves = peers.get_other_curves(gensim_python)
    timeout_seconds = min(
        MAX_TIME_RATIO * get_seconds_to_threshold("ours"), get_seconds_to_threshold("tomotopy")
    )
    for tool, curve in other_curves.items():
        for seconds, phi in curve(train.counts, k, threads):
            if record_point(tool, seconds, phi) <= threshold or seconds > timeout_seconds:
                break
    # A lower bound on the fastest peer's time, from each peer's last point above the threshold.
    min_peer_seconds = min(
        max(
            (seconds for seconds, _ in points[tool] if seconds < get_seconds_to_threshold(tool)),
            default=0,
        )
        for tool in ("tomotopy", *other_curves)
    )
    (peer_seconds, target), (our_seconds, score) = points["tomotopy"][-1], points["ours"][-1]
    summary = {
        "tomotopy": target,
        "seconds": peer_seconds,
        "cvb0": score,
        "our seconds": our_seconds,
        "ratio": peer_seconds / our_seconds,
        "within 1%": get_seconds_to_threshold("ours"),
        "no peer by": min_peer_seconds,
        "at least": min_peer_seconds / get_seconds_to_threshold("ours"),
    }
    curves = [
        {"tool": tool, "seconds": s, "perplexity": p} for tool in points for s, p in points[tool]
    ]
    return summary | measure_gibbs_rates(train, k, threads), curves


def measure_gibbs_rates(train: Corpus, k: int, threads: int) -> dict[str, float]:
    """Return millions of tokens per second, timed alternately after three warm-up rounds.

    Each of our threads runs its own chain, and tomotopy's threads share one chain.
    """
    mode, _ = Search(starts=1, max_iterations=20).fit_lda(train, k, ALPHA, BETA)
    create_chain = partial(
        chains.AdmixtureChain, chains.expand_tokens(train.counts), mode, (False, False), None
    )
    gibbs_chains = list(map(create_chain, np.random.default_rng(1).spawn(threads)))
    peer, token_count = peers.create_tomotopy_lda(k), train.lengths.sum()
    peers.add_tomotopy_documents(peer, train.counts)
    sweep_count = max(int(4e6 / token_count), 3)
    with ThreadPoolExecutor(threads) as pool:

        def sweep_chain(chain: chains.AdmixtureChain) -> None:
            for _ in range(sweep_count):
                chain.run_sweep()

        def sweep_chains() -> None:
            list(pool.map(sweep_chain, gibbs_chains))

        sweep_peer = partial(peer.train, sweep_count, workers=threads)
        seconds = [
            (time_call(sweep_chains)[1] / threads, time_call(sweep_peer)[1]) for _ in range(8)
        ]
    gibbs, tomotopy = sweep_count * token_count / 1e6 / np.median(seconds[3:], axis=0)
    return {"gibbs rate": gibbs, "tomotopy rate": tomotopy, "rate ratio": gibbs / tomotopy}


def draw_curves(points: pd.DataFrame, path: Path) -> None:
    """Save a figure of the single-thread curves, with one panel for each corpus and K."""
    cases = points[points.threads == 1].groupby(["corpus", "k"], sort=False)
    figure = Figure(figsize=(13, 6), layout="constrained")
    panels = figure.subplots(2, 4).ravel()
    for panel, ((corpus, k), case) in zip(panels, cases, strict=False):
        for tool, curve in case.groupby("tool", sort=False):
            panel.semilogx(
                curve.seconds, curve.perplexity, ".-", label=tool, lw=1 + (tool == "ours")
            )
        target = case.perplexity[case.tool == "tomotopy"].iloc[-1]
        panel.axhline(target, color="grey", linestyle=":")
        limits = 0.98 * case.perplexity.min(), 1.5 * target
        panel.set(title=f"{corpus}, K = {k}", xlabel="seconds", ylabel="perplexity", ylim=limits)
    for panel in panels[len(cases) :]:
        panel.axis("off")
    panels[-1].legend(*panels[0].get_legend_handles_labels(), loc="center", title="one thread")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("cases", nargs="*", default=CASES.split(), help="corpus:K")
    parser.add_argument("--threads", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--plot", type=Path, help="the output path of the figure")
    peers.add_gensim_option(parser)
    flags = parser.parse_args()
    warnings.simplefilter("ignore")
    points = []
    for name, k in (case.split(":") for case in flags.cases):
        train, test = shared.split_documents(shared.read_ldac_corpus(flags.data, name))
        for threads in flags.threads:
            label = {"corpus": name, "k": int(k), "threads": threads}
            summary, curves = compare_convergence(train, test, int(k), threads, flags.gensim_python)
            shared.print_table([label | summary])
            points += [label | point for point in curves]
            if flags.plot:
                draw_curves(pd.DataFrame(points), flags.plot)
                pd.DataFrame(points).to_csv(flags.plot.with_suffix(".csv"), index=False)
