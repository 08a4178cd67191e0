"""A fit's results as tidy CSV files."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from zoo.core.files import FilePath
from zoo.data.corpus import Corpus
from zoo.io.spreadsheets import encode_csv
from zoo.reporting.content import ReportContent
from zoo.reporting.directories import DirectoryFormat, decode_header
from zoo.results.fit import Fit

# The header row of each table, as a regular expression.
HEADER_PATTERNS = {
    "topics": "topic,name,share,stability,npmi,umass(,exclusivity)?",
    "words": "topic,rank,word,probability,lower,upper",
    "proportions": "id,topic,proportion",
    "estimates": "quantity,(.+,)?mean,lower,upper",
    "scores": "score,value",
    "trends": "time,topic,mean,lower,upper(,documents)?",
    "group_trends": "time,group,topic,mean,lower,upper,documents",
    "comparison": "model,k,method,perplexity,error,.+,chosen",
    "checks": "statistic,observed,lower,upper,p",
    "effects": "covariate,at,against,topic,mean,lower,upper(,sign_agreement)?(,groups)?",
    "group_effects": "group,topic,mean,lower,upper,documents,share",
    "correlations": "(time,)?topic,other_topic,mean,lower,upper,neutral",
    "content_words": "topic,level,rank,word,probability,mean,lower,upper",
    "densities": "time,topic,mean,lower,upper",
    "occupancy": "topics,lower,upper,min_share,max_topics",
    "tag_relevance": "tag,mean,lower,upper,uses",
    "keyword_mass": "topic,mass,lower,upper,corpus_mass,captured,kept",
    "keyword_ranks": "topic,keyword,word,rank,probability,tokens,main_topic,note",
    "label_shares": "topic,documents,mean,lower,upper,always_with",
    "instances": "id,instance,label,probability",
}
# Every export has these.
REQUIRED_TABLES = "topics", "words", "proportions", "estimates", "scores"


def _is_exported_table(path: Path, prefix: bytes) -> bool:
    pattern = HEADER_PATTERNS.get(path.stem)
    return pattern is not None and bool(re.fullmatch(pattern, decode_header(prefix)))


TABLE_FORMAT = DirectoryFormat(
    name_pattern=rf"({'|'.join(HEADER_PATTERNS)})\.csv",
    required_names=tuple(f"{name}.csv" for name in REQUIRED_TABLES),
    has_signature=_is_exported_table,
)


def export(
    fit: Fit,
    corpus: Corpus,
    folder: FilePath,
    words: int = 30,
    rank_by: str = "probability",
    **trend: Any,
) -> None:
    """Write a fit's tables as CSV files, replacing those of any earlier export.

    Parameters
    ----------
    fit : Fit
        A fit of any model.
    corpus : Corpus
        Fitted documents, new documents, or both.
    folder : path-like
        The output directory. It is created if missing, and its unrelated files are unchanged.
    words : int
        The number of rows per topic in words.csv.
    rank_by : {"probability", "frex"}
        Their ranking.
    **trend
        `time`, `period`, `date_order`, `cluster_by` and `by`, as for `zoo.trends`.

    Raises
    ------
    InputError
        If a table would replace an input, a read-only file or a file that is not an export.
    """
    write_tables(ReportContent(fit, corpus, **trend), folder, words, rank_by)


def write_tables(
    content: ReportContent,
    output_directory: FilePath,
    word_count: int = 30,
    rank_by: str = "probability",
) -> None:
    """Write the tables of `content`, as `export` does."""
    TABLE_FORMAT.check_directory(output_directory)
    fit = content.fit
    estimates = [
        fit.summary(quantity.name).assign(quantity=quantity.name)
        for quantity in fit.model.quantities
        if not {"word", "document"}.intersection(quantity.axes)
    ]
    tables = {
        "topics": content.topics.reset_index(),
        "words": fit.top_words(word_count, rank_by=rank_by),
        "proportions": content.proportions.stack().rename("proportion").reset_index(),
        "estimates": _stack_estimates(estimates),
        "scores": pd.DataFrame(content.scores.items(), columns=["score", "value"]),
        "trends": content.trends,
        "group_trends": content.group_trends[content.by] if content.by else None,
        "comparison": content.comparison,
        "checks": content.checks,
    } | {name: content.get_table(name) for name in fit.model.tables}
    if "classify_instances" in fit.model.extras:  # an export contains no document text
        tables["instances"] = fit.classify_instances(content.encoded_corpus).drop(
            columns="text", errors="ignore"
        )
    TABLE_FORMAT.write_files(
        output_directory,
        {f"{name}.csv": encode_csv(table) for name, table in tables.items() if table is not None},
    )


def _stack_estimates(estimates: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the summaries. A quantity has empty cells for the axes that it lacks."""
    value_columns = ["mean", "lower", "upper"]
    if not estimates:
        return pd.DataFrame(columns=["quantity", *value_columns])
    table = pd.concat(
        summary.astype(dict.fromkeys(summary.columns.drop(value_columns), object))
        for summary in estimates
    )
    return table[["quantity", *table.columns.drop(["quantity", *value_columns]), *value_columns]]
