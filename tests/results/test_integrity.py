"""A damaged fit is refused, whichever bytes are damaged."""

import h5py
import pytest
import xarray as xr

import zoo
from tests.corpora import ROOT
from zoo.results.integrity import TRAILER

FORMAT_1 = ROOT / "tests" / "data" / "format_1.nc"


@pytest.fixture
def saved_path(tmp_path):
    zoo.load(FORMAT_1).save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def assert_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(zoo.InputError, match="is damaged"):
        zoo.load(path)


def test_a_saved_fit_is_a_netcdf_file_with_the_same_numbers(saved_path):
    with xr.open_datatree(saved_path) as tree:
        assert tree.attrs["topic_zoo_format"] == 5
        assert tree["posterior"].to_dataset().equals(zoo.load(FORMAT_1).stored)
    assert zoo.load(saved_path).stored.identical(zoo.load(FORMAT_1).stored)


def test_any_flipped_bit_is_refused(saved_path):
    content = saved_path.read_bytes()
    for offset in [*range(0, len(content), 97), *range(len(content) - TRAILER.size, len(content))]:
        damaged = bytearray(content)
        damaged[offset] ^= 1
        assert_refused(saved_path, damaged)


def test_a_missing_zeroed_or_extended_tail_is_refused(saved_path):
    content = saved_path.read_bytes()
    assert_refused(saved_path, content + b"\n")
    for size in (1, TRAILER.size, 1000, len(content) // 2, len(content) - 20):
        assert_refused(saved_path, content[:-size])
        assert_refused(saved_path, content[:-size] + bytes(size))


@pytest.mark.parametrize("name", ["format_1.nc", "format_1_compact.nc"])
@pytest.mark.parametrize("array", ["posterior/phi", "posterior/theta", "record/word_count"])
def test_zeroed_arrays_of_format_1_are_refused(tmp_path, name, array):
    with h5py.File(path := FORMAT_1.with_name(name)) as file:
        offset, size = file[array].id.get_offset(), file[array].nbytes // 2
    content = bytearray(path.read_bytes())
    content[offset : offset + size] = bytes(size)
    assert_refused(tmp_path / name, content)


@pytest.mark.parametrize(
    ("name", "quantity"),
    [
        ("format_1.nc", "alpha"),
        ("format_1_compact.nc", "alpha"),
        ("format_1_compact.nc", "beta"),
        ("format_1_dctm.nc", "drift"),
    ],
)
def test_one_zeroed_value_of_a_positive_quantity_of_format_1_is_refused(tmp_path, name, quantity):
    with h5py.File(path := FORMAT_1.with_name(name)) as file:
        offset = file["posterior"][quantity].id.get_offset()
    content = bytearray(path.read_bytes())
    content[offset : offset + 8] = bytes(8)
    assert_refused(tmp_path / name, content)


def test_zeroed_strings_of_format_1_are_refused(tmp_path):
    content = bytearray(FORMAT_1.read_bytes())
    offset = content.index(b"GCOL") + 64
    content[offset : offset + 256] = bytes(256)
    assert_refused(tmp_path / "fit.nc", content)
