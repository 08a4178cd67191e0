"""The options of a run, the size of its problem, and the plan that they resolve to."""

import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import psutil

from zoo.core.errors import InputError, require_in_range, require_integer
from zoo.core.progress import format_bytes, format_duration

MAX_ITERATIONS = 500  # passes over the corpus, for the variational methods and EM
MIN_REPLICATES, MAX_REPLICATES = 8, 1024
MAX_SECONDS = 7 * 86400
CVB0_MEMORY_BUDGET = 1.5e9  # bytes, above which CVB0 is neither the default nor the warm start
CGROUP_MEMBERSHIP, CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which is also its directory in CGROUP_ROOT. In cgroup v2 that name is empty.
MEMORY_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def count_cores() -> int:
    """Return the number of processor cores within this process's affinity and CPU quota."""
    from loky import cpu_count

    return cpu_count()


def get_memory_limit() -> int:
    """Return the bytes of physical memory, or the limit of an enclosing cgroup if that is lower."""
    limits = [psutil.virtual_memory().total]
    try:
        memberships = CGROUP_MEMBERSHIP.read_text(errors="surrogateescape").splitlines()
    except OSError:  # not Linux
        memberships = []
    for membership in memberships:
        _, controller, group = membership.split(":", 2)
        if file_name := MEMORY_LIMIT_FILES.get(controller):
            for directory in Path(group.lstrip("/"), file_name).parents:
                # A container sees only some of these directories, and "max" means no limit.
                with suppress(OSError, ValueError):
                    limits.append(
                        int((CGROUP_ROOT / controller / directory / file_name).read_text())
                    )
    return min(limits)


def is_within_cvb0_budget(pair_count: int, topic_count: int) -> bool:
    """Return whether CVB0's 16-bit (pair, topic) table fits in `CVB0_MEMORY_BUDGET`."""
    return 2 * int(pair_count) * (topic_count + 15) <= CVB0_MEMORY_BUDGET


class FitOptions(TypedDict, total=False):
    """The keyword arguments of `Model.fit`, which documents them."""

    seed: int
    chains: int
    threads: int | None
    draws: int | None
    warmup: int
    adapt_delta: float
    time_budget: float | None
    iterations: int | None
    starts: int | None
    refine: bool | None
    replicates: int | None
    cluster_by: str | None
    verbose: bool


@dataclass(frozen=True)
class Options:
    """Validated `FitOptions`. None selects a default for the method and the workload."""

    seed: int = 1
    chains: int = 4
    threads: int | None = None
    draws: int | None = None
    warmup: int = 150
    adapt_delta: float = 0.7
    time_budget: float | None = None
    iterations: int | None = None
    starts: int | None = None
    refine: bool | None = None
    replicates: int | None = None
    cluster_by: str | None = None
    verbose: bool = True

    def __post_init__(self) -> None:
        require_integer("seed", self.seed, 0, 2**32 - 1)
        require_integer("warmup", self.warmup, 20)
        require_integer("chains", self.chains, 1, 1024)
        require_in_range("adapt_delta", self.adapt_delta, 0.01, 0.999)
        if self.time_budget is not None:
            require_in_range("time_budget", self.time_budget, 0, MAX_SECONDS)
        if self.refine not in (None, True, False):
            raise InputError(f"refine must be True, False or None, not {self.refine!r}.")
        if not isinstance(self.cluster_by, str | None):
            raise InputError(
                f"cluster_by must be the name of a column, not {type(self.cluster_by).__name__}."
            )
        limits = {"threads": (1, 1024), "starts": (1, 1024), "draws": (4,), "iterations": ()}
        limits["replicates"] = MIN_REPLICATES, MAX_REPLICATES
        for name, limit in limits.items():
            if getattr(self, name) is not None:
                require_integer(name, getattr(self, name), *limit)

    @property
    def requests_bootstrap(self) -> bool:
        """Whether an option is set that only the bootstrap has."""
        return self.replicates is not None or self.cluster_by is not None

    @property
    def requests_posterior(self) -> bool:
        """Whether an option is set that only the methods with a posterior have."""
        names = "chains", "draws", "warmup", "adapt_delta", "refine"
        return any(getattr(self, name) != getattr(Options, name) for name in names)


@dataclass(frozen=True)
class Workload:
    """The size of a model on a corpus.

    Attributes
    ----------
    value_count : int
        Numbers in one draw.
    pair_count : int
        Distinct (document, word) pairs.
    token_count, topic_count : int
    likelihood_cost : float
        Relative to LDA's. It is 0 if no topic assignment is latent.
    is_multimodal : bool
        Whether one start is often poor.
    derived_count : int
        Of the values, those that Stan neither samples nor writes.
    needs_refinement : bool
        Whether unrefined ADVI undercovers some quantity.
    document_count : int
        Of those with words.
    word_count : int
        The size of the vocabulary.
    """

    value_count: int
    pair_count: int
    token_count: int
    topic_count: int
    likelihood_cost: float = 1
    is_multimodal: bool = False
    derived_count: int = 0
    needs_refinement: bool = False
    document_count: int = 0
    word_count: int = 0

    @property
    def replicate_bytes(self) -> float:
        """The working memory of one of the bootstrap's half-samples."""
        row_count = self.document_count + self.word_count
        return self.pair_count * (30 + 4 * self.topic_count) + 120 * row_count * self.topic_count

    @property
    def is_large(self) -> bool:
        return self.pair_count * self.topic_count > 1e6 or self.value_count > 1e5

    @property
    def cvb0_sweep_seconds(self) -> float:
        return self.likelihood_cost * self.pair_count * (1e-8 + 3e-10 * self.topic_count)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Resolved options. A fit stores these fields in `Fit.run`.

    Attributes
    ----------
    draws : int
        Stored from each chain.
    thin : int
        Iterations for each stored draw.
    iterations : int
        ADVI's steps, or a native method's limit on passes over the corpus.
    refine : bool
        Whether a short run of NUTS follows ADVI.
    replicates, cluster_by : optional
        For the bootstrap.
    time_budget : float, optional
        Seconds within which NUTS may extend its chains. None selects the default.
    """

    method: str
    seed: int
    chains: int
    threads: int
    draws: int
    thin: int
    warmup: int
    adapt_delta: float
    iterations: int
    starts: int
    refine: bool
    verbose: bool
    replicates: int | None = None
    cluster_by: str | None = None
    time_budget: float | None = None


@dataclass(frozen=True)
class Resources:
    """The estimated cost of a run: wall time, peak memory and temporary disk."""

    seconds: float
    memory_bytes: float
    disk_bytes: float = 0
    is_upper_bound: bool = False  # whether the run may stop sooner
    extended_seconds: float = 0  # the limit for a run that continues until it converges

    def __str__(self) -> str:
        disk = f", with {format_bytes(self.disk_bytes)} of temporary disk" * bool(self.disk_bytes)
        extension = f"; up to {format_duration(self.extended_seconds)} if convergence is slow"
        return (
            f"{'up to' if self.is_upper_bound else 'about'} {format_duration(self.seconds)} "
            f"and {format_bytes(self.memory_bytes)} of memory{disk}"
            f"{extension * (self.extended_seconds > self.seconds)}"
        )

    def find_exceeded_limit(self) -> str | None:
        """Return a description of the first limit that the run would exceed, or None."""
        if self.memory_bytes > (memory := get_memory_limit()):
            return f"the {format_bytes(memory)} of memory that this process may use"
        if self.disk_bytes > (disk := shutil.disk_usage(tempfile.gettempdir()).free):
            return f"the {format_bytes(disk)} free in the temporary directory (TMPDIR)"
        return "the limit of a week" if self.seconds > MAX_SECONDS else None
