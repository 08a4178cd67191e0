"""The small input files that the documentation's code blocks name."""

import numpy as np
import pandas as pd

import zoo

TOPIC_WORDS = {
    "war": "war peace army navy enemy troops battle victory soldiers defense",
    "economy": "economy tax taxes job jobs wages budget deficit inflation growth",
    "trade": "trade tariff exports imports duties commerce markets goods ships ports",
    "health": "health care hospital doctors insurance patients medicine disease nurses drugs",
    "education": "education school schools teachers students college children books exams science",
    "farming": "farm farmers wheat corn crops harvest cattle soil grain drought",
    "energy": "energy oil gas coal fuel power climate solar pipeline electricity",
    "sport": "sport game team players season coach league match goal stadium",
}
TOPICS = list(TOPIC_WORDS)
VOCABULARY = " ".join(TOPIC_WORDS.values()).split()
PARTIES = ["Democratic", "Republican", "Whig"]
DOCUMENT_COUNT = 200  # above 150, so that the default method is the bootstrap
NEW_DOCUMENT_COUNT = 30
TABLE_NAMES = "speeches.csv", "news.csv", "posts.csv", "texts.csv", "paragraphs.csv"


def simulate_table(document_count, seed):
    """Return documents of four sentences, each from one of two topics, with their metadata."""
    rng, row_indices = np.random.default_rng(seed), np.arange(document_count)
    topic_pairs = [rng.choice(TOPICS, 2, replace=False).tolist() for _ in row_indices]
    texts = [
        " ".join(
            " ".join(rng.choice(TOPIC_WORDS[topic].split(), 10)).capitalize() + "."
            for topic in (first, first, second, first)
        )
        for first, second in topic_pairs
    ]
    author_indices, days = row_indices % 12, rng.integers(1, 366, document_count)
    authors = [f"author {chr(ord('A') + index)}" for index in author_indices]
    labels = list(map("|".join, topic_pairs))
    columns = {
        "text": texts,
        "year": np.linspace(1790, 2020, document_count).astype(int),
        "day": days,
        "date": (np.datetime64("2019-12-31") + days).astype(str),
        "wave": 1 + row_indices % 5,
        "age": rng.integers(18, 90, document_count),
        "stars": rng.integers(1, 6, document_count),
        "weight": rng.uniform(0.5, 2, document_count),
        "party": np.take(PARTIES, author_indices % 3),
        "rating": np.take(["Conservative", "Liberal"], author_indices % 2),
        "section": [first for first, _ in topic_pairs],
        "story": row_indices // 4,
    }
    columns |= dict.fromkeys(["author", "president", "blog"], authors)
    return pd.DataFrame(columns | dict.fromkeys(["tags", "topics"], labels))


def write_fixture_files(directory):
    """Write the files to `directory`, and return the variables that every page starts with."""
    table = simulate_table(DOCUMENT_COUNT, seed=1)
    for name in TABLE_NAMES:
        table.to_csv(directory / name, index=False)
    table.rename(columns={"text": "body"}).to_excel(directory / "news.xlsx", index=False)
    table.drop(columns="text").to_csv(directory / "meta.csv", index=False)
    (directory / "articles").mkdir()
    for index in range(2):
        table[index::2].to_csv(directory / "articles" / f"{index}.csv", index=False)
    new_table = simulate_table(NEW_DOCUMENT_COUNT, seed=2)
    new_table.to_csv(directory / "new.csv", index=False)

    corpus = zoo.read(table, text="text")
    ldac_lines = [
        " ".join([str(row.nnz), *map("{}:{}".format, row.indices, row.data, strict=True)])
        for row in corpus.counts
    ]
    vectors = np.eye(len(TOPICS)).repeat(10, axis=0)
    vectors += np.random.default_rng(3).normal(0, 0.2, vectors.shape)
    text_files = {
        "counts.ldac": "\n".join(ldac_lines),
        "vocab.txt": "\n".join(corpus.vocab),
        "vectors.txt": pd.DataFrame(vectors, VOCABULARY).to_csv(sep=" ", header=False),
        "names.csv": "topic,name\n0,Trade\n1,War\n",
        "groups.csv": "topic,name\n0,war\n1,war\n",
        "synonyms.csv": "spelling,word\ntaxes,tax\n",
        "links.csv": "source,target\n" + "".join(f"{row},{row + 1}\n" for row in range(100)),
    }
    for name, content in text_files.items():
        (directory / name).write_text(content, "utf-8")

    zoo.LDA(k=len(TOPICS)).fit(corpus, verbose=False).save(directory / "fit.nc")
    return {
        "zoo": zoo,
        "corpus": corpus,
        "new_corpus": zoo.read(new_table, text="text"),
        "fit": zoo.DMR(k=len(TOPICS), covariates="party + year").fit(corpus, verbose=False),
    }
