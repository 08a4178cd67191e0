"""The result of the split-half check: its tables, its summary and its verdict."""

import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd
from scipy import special

from zoo.evaluation.replication.agreement import summarise_words
from zoo.io.spreadsheets import convert_to_records

AGREEMENT_TOLERANCE = 0.05  # by which the agreement may fall below the intervals' level
SIGNIFICANCE_LEVEL = 0.05  # of the one-sided binomial test that it is below that level
LINE_WIDTH = 100


@dataclass(frozen=True, eq=False, repr=False)
class Replication:
    """The result of `check_replication`. Every table has the column `split`.

    Attributes
    ----------
    topics : DataFrame
        For each matched pair: `topic` in the first half, `other_topic` in the second, their
        Hellinger `distance`, `agreement`, `relative_width`, `interval_score` and `top_words`.
    words : DataFrame
        For each top word of each `half`: `topic` as in `topics`, `rank`, `word`, that half's
        `mean`, `lower` and `upper`, the other half's with the prefix `other_`, `agrees`,
        `relative_width` and `interval_score`.
    effects, trajectories : DataFrame or None
        For a model that has them: the rows of each half's own table, the measurement on the other
        half with the prefix `other_`, and `agrees`. Rows without both intervals are omitted.
        `effects` also has `excludes_zero`.
    method : str
    level : float
        The probability of the intervals.
    converged : bool
        Whether every fit converged.
    """

    topics: pd.DataFrame
    words: pd.DataFrame
    effects: pd.DataFrame | None
    trajectories: pd.DataFrame | None
    method: str
    level: float
    converged: bool

    @property
    def summary(self) -> dict[str, float]:
        """The overall figures. Those of effects and trajectories are present if any is compared."""
        summary = summarise_words(self.words) | {"distance": float(self.topics["distance"].mean())}
        if self.effects is not None and len(self.effects):
            summary["effect_agreement"] = float(self.effects["agrees"].mean())
            summary["effects_excluding_zero"] = float(self.effects["excludes_zero"].mean())
        if self.trajectories is not None and len(self.trajectories):
            summary["trajectory_agreement"] = float(self.trajectories["agrees"].mean())
        return summary

    @property
    def passed(self) -> bool:
        """Whether no table's agreement is both below `level` - 0.05 and significantly low."""
        tables = self.words, self.effects, self.trajectories
        return not any(
            _is_agreement_low(table, self.level) for table in tables if table is not None
        )

    @property
    def verdict(self) -> str:
        """PASS or FAIL, with the overall figures."""
        summary = self.summary
        shares = [value for name, value in summary.items() if name.endswith("agreement")]
        sentences = [
            f"{'PASS' if self.passed else 'FAIL'}: {summary['agreement']:.1%} of the top words' "
            f"{self.level:.0%} intervals by {self.method} agree between the halves.",
            f"The median interval is {summary['relative_width']:.2f} times as wide as its "
            f"estimate, the mean interval score is {summary['interval_score']:.2f}, and matched "
            f"topics are a mean Hellinger distance of {summary['distance']:.2f} apart.",
        ]
        for name, table in (("effects", self.effects), ("shares by period", self.trajectories)):
            if table is not None and len(table):
                sentence = (
                    f"Of {len(table):,} {name}, {table['agrees'].mean():.1%} agree with what the "
                    "same topics measure on the other half"
                )
                if "excludes_zero" in table:
                    sentence += f", and {table['excludes_zero'].mean():.0%} exclude zero"
                sentences.append(f"{sentence}.")
            elif table is not None:
                sentences.append(
                    f"The {name} are not compared: {self.method} withholds their intervals, or "
                    "the other half has too few documents to measure them."
                )
        if not self.passed:
            remedy = (
                "If the documents are nested in authors or sources, set cluster_by. Otherwise "
                "try fewer topics, or more splits for a steadier figure."
                if self.method == "bootstrap"
                else "The method bootstrap gives intervals that allow for real text."
            )
            sentences.append(f"Valid intervals agree about {self.level:.0%} of the time. {remedy}")
        elif min(shares) < self.level - AGREEMENT_TOLERANCE:
            sentences.append("So few comparisons can fall this low by chance: use more splits.")
        if not self.converged:
            sentences.append("Some fits did not converge, which can lower the agreement.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        """Return the summary, the verdict and the tables, as JSON-serialisable values."""
        names = "method", "level", "converged", "passed", "verdict"
        tables = {
            name: getattr(self, name) for name in ("topics", "words", "effects", "trajectories")
        }
        return (
            {name: getattr(self, name) for name in names}
            | convert_to_records(pd.DataFrame([self.summary]))[0]
            | {
                name: convert_to_records(table)
                for name, table in tables.items()
                if table is not None
            }
        )

    def __repr__(self) -> str:
        table = self.topics.drop(columns="other_topic")
        if table["split"].max() == 1:
            table = table.drop(columns="split")
        rows = table.to_string(index=False, float_format="{:.2f}".format)
        return f"{rows}\n\n{textwrap.fill(self.verdict, LINE_WIDTH)}"


def _is_agreement_low(table: pd.DataFrame, level: float) -> bool:
    # The two halves' rows mostly repeat one comparison, so each counts as half a trial.
    trials, successes = len(table) / 2, table["agrees"].sum() / 2
    if successes >= (level - AGREEMENT_TOLERANCE) * trials:
        return False
    binomial_cdf = special.betainc(trials - successes, successes + 1, 1 - level)
    return bool(binomial_cdf < SIGNIFICANCE_LEVEL)
