"""Fuzz the parsers under resource limits: python -m tests.fuzz [N [TARGET ...]].

Each must return, or raise InputError. The exit status is 1 if one did anything else.
"""

import io
import random
import resource
import signal
import sys
import tempfile
import warnings
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyreadstat

import zoo
from zoo.data import columns, periods
from zoo.data.timeline import Timeline
from zoo.io.lists import read_links
from zoo.io.vectors import read_vectors

MAX_BYTES, TIMEOUT_SECONDS = 3 * 2**30, 10
MUTATION_FRAGMENTS = [
    *["0", "1", "-1", "0.5", "1e999", "nan", "inf", "9" * 11, "9" * 30, "4000000", "null", "true"],
    *"\n\r\t ,;|:\"'`[]{}()*^+-/.\\\0=%~²٣é猫",
    *["[" * 3000, "(" * 300, "**4", "**9**9", "(a+b+c+d+e+f+g+h+i+j+k+l+m+n)"],
    *["[[1]]", "{}", "years", "0001"],
]
TABLE = pd.DataFrame({"a": range(1, 22), "b": list("xyz" * 7), "c d": [3, 1, 4, 9, 5, 2, 6] * 3})


DOCUMENTS = pd.DataFrame({"text": ["oak elm", "cod"], "y": [1.0, 2.0]})
BINARY_TRIAL_DIVISOR = 20  # each trial of a binary format starts a process


def make_file_parser(name, read):
    def parse_file(text, directory):
        (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(directory / name)

    return parse_file


def make_column(text):
    return pd.Series(text.split("\n"), name="column")


def group_periods(times, period):
    return periods.group_times(periods.parse_times(times, period, None), period)


def check_formula(text, _):
    corpus = zoo.Corpus.from_counts(np.ones((len(TABLE), 1)), meta=TABLE)
    zoo.DMR(covariates=text).build_spec(corpus)


DATES = "2001-01-31\n31.12.2002\nMarch 3, 2003\n2004年1月31日\n20050131"
TARGETS = {
    "LDA-C": (make_file_parser("a.ldac", zoo.read), "2 0:1 3:2\n0\n1 2:5\n"),
    "UCI": (make_file_parser("a.txt", zoo.read), "2\n3\n2\n1 1 4\n2 3 1\n"),
    "Matrix Market": (
        make_file_parser("a.mtx", zoo.read),
        "%%MatrixMarket matrix coordinate integer general\n2 3 2\n1 1 4\n2 3 1\n",
    ),
    "Stan JSON": (
        make_file_parser("a.json", zoo.read),
        '{"V": 3, "M": 2, "w": [1, 3, 2], "doc": [1, 1, 2], "freq": [1, 2, 3], "z": [1, 2]}',
    ),
    "pairs": (make_file_parser("a.csv", zoo.read), "doc,word,freq\n1,2,3\n2,1,1\n2,3,7\n"),
    "table": (
        make_file_parser("a.csv", zoo.read),
        'Title\n\nid;text;y\n1;"oak; elm";2,5\n2;cod eel;3\n',
    ),
    "JSON Lines": (
        make_file_parser("a.jsonl", zoo.read),
        '{"text": "oak elm", "y": 1}\n{"text": "cod"}\n',
    ),
    "TSV": (make_file_parser("a.tsv", zoo.read), 'sep=\t\nid\ttext\n1\t"oak\n2\telm"\nTotal\t\n'),
    "survey": (
        make_file_parser("a.csv", zoo.read),
        'EndDate,text\nEnd Date,Why?\n"{""ImportId"":1}",x\n2001-01-01,oak\n',
    ),
    "document-term": (make_file_parser("a.txt", zoo.read), '"oak" "elm"\n"a" 0 2\n"b" 1 0\n'),
    "MALLET": (make_file_parser("a.txt", zoo.read), "d1\tx\toak elm\nd2\tx\tcod eel\n"),
    "Web of Science": (
        make_file_parser("a.txt", zoo.read),
        "FN x\nVR 1.0\nPT J\nAB oak\n   elm\nER\n\nPT J\nAB cod\nER\nEF\n",
    ),
    "RIS": (make_file_parser("a.ris", zoo.read), "TY  - JOUR\nAB  - oak\nelm\nN2  - cod\nER  - \n"),
    "MEDLINE": (make_file_parser("a.txt", zoo.read), "PMID- 1\nAB  - oak\n      elm\n\nPMID- 2\n"),
    "JSON wrapper": (
        make_file_parser("a.json", zoo.read),
        '{"data": [{"text": ["oak", {"text": "elm"}], "user": {"n": 1.5}}], "meta": {"n": 1}}',
    ),
    **{
        f"JSON {orient}": (make_file_parser("a.json", zoo.read), DOCUMENTS.to_json(orient=orient))
        for orient in ("columns", "index", "split", "table")
    },
    "stream": (make_file_parser("a.ldac", zoo.stream), "2 0:1 3:2\n0\n1 2:5\n"),
    "vectors": (make_file_parser("a.txt", read_vectors), "2 3\noak 1 2 3\nelm 0.5 -1 2e-3\n"),
    "binary vectors": (make_file_parser("a.bin", read_vectors), "2 1\noak abcd\nelm efgh\n"),
    "links": (make_file_parser("a.csv", read_links), "source,target\n1,2\n3,4\n"),
    "numbers": (lambda text, _: columns.parse_column(make_column(text)), "1.200,5\n-3\n40\n1 000"),
    "dates": (lambda text, _: group_periods(make_column(text), None), DATES),
    "years": (lambda text, _: group_periods(make_column(text), None), "1990\n1995\n2003"),
    "period": (lambda text, _: group_periods(make_column(DATES), text), "6 months"),
    "edges": (lambda text, _: group_periods(make_column("1\n5\n9"), text), "0,4,10"),
    "span": (
        lambda text, _: Timeline.from_times(columns.parse_column(make_column(DATES), "date"), text),
        "2000-01-01,2006-01-01",
    ),
    "labels": (
        lambda text, _: columns.parse_column(make_column(text), "labels"),
        "a|b\n['c', 'd']\n[\"e\"]\nnone",
    ),
    "formula": (check_formula, "b + log(a**2) + bs(`c d`, df=3) + (a + b)**2"),
}


def make_binary_targets(directory):
    labels = {"variable_value_labels": {"y": {1: "low", 2: "high"}}}
    DOCUMENTS.to_excel(directory / "a.xlsx")
    DOCUMENTS.to_parquet(directory / "a.parquet")
    pyreadstat.write_dta(DOCUMENTS, directory / "a.dta", **labels)
    pyreadstat.write_sav(DOCUMENTS, directory / "a.sav", **labels)
    paths = [*sorted(directory.iterdir()), *Path(__file__).parent.glob("data/articles.*")]
    return {
        path.suffix: (make_file_parser(path.name, zoo.read), path.read_bytes()) for path in paths
    }


def corrupt_bytes(data, rng):
    """Overwrite or truncate bytes. In a ZIP archive, damage a member under a valid checksum."""
    if data.startswith(b"PK") and rng.random() < 0.8:
        with ZipFile(io.BytesIO(data)) as source, ZipFile(buffer := io.BytesIO(), "w") as target:
            corrupted_name = rng.choice(
                [name for name in source.namelist() if name.endswith(".xml")]
            )
            for name in source.namelist():
                member = source.read(name)
                target.writestr(
                    name, corrupt_text(member.decode(), rng) if name == corrupted_name else member
                )
        return buffer.getvalue()
    data = bytearray(data)
    for index in rng.sample(range(len(data)), rng.randint(1, 8)):
        data[index] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)


def corrupt_text(text, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        end = min(start + rng.choice([0, 1, 1, 2, 5, 100]), len(text))
        replacement = rng.choice(["", text[start:end] * 2, *rng.sample(MUTATION_FRAGMENTS, 4)])
        text = text[:start] + replacement + text[end:]
    return text


class CpuTimeout(BaseException):
    pass


def raise_timeout(*_):
    raise CpuTimeout


def main(trial_count, names=()):
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    signal.signal(signal.SIGVTALRM, raise_timeout)  # CPU time, which is independent of load
    warnings.simplefilter("ignore")
    failures = {}
    with tempfile.TemporaryDirectory() as directory:
        for name, (parse, valid_input) in (TARGETS | make_binary_targets(Path(directory))).items():
            if names and name not in names:
                continue
            parse(valid_input, Path(directory))
            rng = random.Random(name)
            is_binary = isinstance(valid_input, bytes)
            for _ in range(trial_count // BINARY_TRIAL_DIVISOR if is_binary else trial_count):
                text = (corrupt_bytes if is_binary else corrupt_text)(valid_input, rng)
                signal.setitimer(signal.ITIMER_VIRTUAL, TIMEOUT_SECONDS)
                try:
                    parse(text, Path(directory))
                except zoo.InputError:
                    pass
                except (Exception, CpuTimeout) as error:
                    failures.setdefault(f"{name}: {error!r:.70}", text)
                finally:
                    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    for failure, text in failures.items():
        print(f"{failure}\n    {text!r:.200}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 2000, sys.argv[2:]))
