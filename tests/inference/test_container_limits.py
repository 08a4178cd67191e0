"""Planning within the limits of a cgroup, whose files are faked in a temporary directory."""

from types import SimpleNamespace

import psutil
import pytest
from loky.backend import context

import zoo
from zoo.inference import planning

HOST_BYTES = 64_000_000_000
V1_UNLIMITED = 9223372036854771712


@pytest.fixture
def create_cgroup(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=HOST_BYTES))
    monkeypatch.setattr(planning, "CGROUP_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(planning, "CGROUP_ROOT", tmp_path)

    def write_files(membership, limits):
        for name, content in {"membership": membership, **limits}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    return write_files


@pytest.mark.parametrize(
    ("membership", "limits", "expected"),
    [
        pytest.param("0::/", {"memory.max": 5000}, 5000, id="v2 container"),
        pytest.param("0::/", {"memory.max": "max"}, HOST_BYTES, id="v2 unlimited"),
        pytest.param(
            "0::/job:1/step",
            {"job:1/memory.max": 5000, "job:1/step/memory.max": "max", "other/memory.max": 10},
            5000,
            id="v2 limit on an ancestor",
        ),
        pytest.param(
            "4:memory:/docker/1f\n1:cpu:/\n0::/",
            {"memory/memory.limit_in_bytes": 5000},
            5000,
            id="v1 container, whose own cgroup is mounted as the root",
        ),
        pytest.param(
            "4:memory:/job\n1:cpu:/other",
            {
                "memory/job/memory.limit_in_bytes": V1_UNLIMITED,
                "memory/other/memory.limit_in_bytes": 10,
            },
            HOST_BYTES,
            id="v1 unlimited",
        ),
    ],
)
def test_memory_limit_is_the_lowest_that_applies(create_cgroup, membership, limits, expected):
    create_cgroup(membership, limits)
    assert planning.get_memory_limit() == expected


@pytest.mark.usefixtures("create_cgroup")
def test_memory_limit_without_cgroups_is_physical_memory():
    assert planning.get_memory_limit() == HOST_BYTES


def test_fit_above_cgroup_memory_limit_is_rejected(create_cgroup, two_themes):
    create_cgroup("0::/", {"memory.max": 100})
    with pytest.raises(zoo.InputError, match="of memory"):
        zoo.LDA(k=2).fit(two_themes, "cvb0", verbose=False)


def test_core_count_respects_cgroup_quota(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr(context, "_cpu_count_cgroup", lambda _: 3)
    assert planning.count_cores() == 3
