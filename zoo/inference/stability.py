"""The sentences of a verdict that say which topics other starts found."""

from typing import Any

from zoo.results.diagnostics import MIN_STABILITY
from zoo.results.fit import Fit

MAX_LISTED_TOPICS = 30


def describe_other_starts(fit: Fit, unstable: list[Any]) -> str:
    """Name the `unstable` topics of a fit that kept the best of several starts."""
    stability = fit.record["stability"].to_series()
    if unstable:
        return (
            f"Unstable topics ({len(unstable)} of {len(stability)}): {_list_topics(unstable)}. "
            "Other starts converged to different topics, and the intervals exclude that "
            "uncertainty."
        )
    if stability.notna().all():
        return "The other starts reproduced every topic."
    is_optimum = "settled" in fit.run
    has_named_topics = stability.index.dtype.kind != "i"  # labels determine the start
    if is_optimum and "update" not in fit.run and not has_named_topics:
        return "This was one start. Set starts above 1 to measure the topics' stability."
    return ""


def describe_replication(fit: Fit, unstable: list[Any]) -> str:
    """Give the replication rates of a bootstrap fit: all of them, or the lowest of many."""
    rates, starts = fit.record["stability"].to_series(), f"{fit.run['starts']} fresh start"
    starts += "s" * (fit.run["starts"] > 1)
    if rates.isna().any():
        return ""
    if (rates == 1).all():
        return f"Every topic replicated in 100% of {starts}."
    subject = "Replication rates"
    if len(rates) > MAX_LISTED_TOPICS:
        subject, rates = "The lowest replication rates", rates.nsmallest(MAX_LISTED_TOPICS)
    listed = ", ".join(f"{topic}: {rate:.0%}" for topic, rate in rates.items())
    advice = (
        f" Draw no conclusion from one topic under {MIN_STABILITY:.0%} alone "
        f"({_list_topics(unstable)}): other data may divide its subject differently."
    )
    return f"{subject} over {starts}, by topic, are {listed}.{advice * bool(unstable)}"


def _list_topics(topics: list[Any]) -> str:
    listed = ", ".join(map(str, topics[:MAX_LISTED_TOPICS]))
    return listed + ", ..." * (len(topics) > MAX_LISTED_TOPICS)
