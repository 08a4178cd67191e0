"""Detecting damage to a saved fit before HDF5 parses it, as HDF5 can hang on a damaged file.

From format 2, the HDF5 image is followed by a trailer, which netCDF readers ignore: `MAGIC` and
the image's CRC-32. HDF5's own checksums would cover neither strings nor attributes.
"""

import io
import mmap
import struct
import zlib
from typing import BinaryIO

import h5py

MAGIC = b"topic-zoo crc32 "
TRAILER = struct.Struct(f"<{len(MAGIC)}sI")
# Of HDF5's version-0 superblock: its signature, its version and the size of the image.
SUPERBLOCK = struct.Struct("<8sB31xQ")
HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
HEAP_SIGNATURE, HEAP_HEADER_BYTES = b"GCOL\x01", 16
CHUNK_BYTES = 2**20


def append_checksum(image: io.BytesIO) -> None:
    """Append the trailer to the HDF5 file in `image`."""
    checksum = zlib.crc32(image.getbuffer())
    image.seek(0, io.SEEK_END)
    image.write(TRAILER.pack(MAGIC, checksum))


def verify_file(file: BinaryIO) -> bool:
    """Return whether `file` has a checksum. Raise ValueError if its bytes show damage."""
    size = file.seek(0, io.SEEK_END)
    if size < SUPERBLOCK.size:
        raise ValueError("it is too short")
    file.seek(size - TRAILER.size)
    magic, expected_checksum = TRAILER.unpack(file.read())
    file.seek(0)
    if magic == MAGIC:
        checksum = 0
        while remaining := size - TRAILER.size - file.tell():
            if not (chunk := file.read(min(remaining, CHUNK_BYTES))):
                break
            checksum = zlib.crc32(chunk, checksum)
        if checksum != expected_checksum:
            raise ValueError("its checksum does not match")
    else:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            _verify_structure(content)
        # h5netcdf prints a traceback from its finaliser if the root group is unreadable.
        with h5py.File(file) as root:
            dict(root.attrs)
    file.seek(0)
    return bool(magic == MAGIC)


def _verify_structure(content: mmap.mmap) -> None:
    """Check the image's size, and the heaps of strings, on which HDF5 can loop forever."""
    signature, version, image_size = SUPERBLOCK.unpack_from(content)
    if signature != HDF5_SIGNATURE:
        raise ValueError("it is not a netCDF-4 file")
    if version == 0 and image_size != len(content):
        raise ValueError(f"it has {len(content):,} bytes, and its header states {image_size:,}")
    position = 0
    while (start := content.find(HEAP_SIGNATURE, position)) >= 0:
        stop = start + int.from_bytes(content[start + 8 : start + 16], "little")
        position = start + HEAP_HEADER_BYTES
        while position + HEAP_HEADER_BYTES <= stop <= len(content):
            index, size = struct.unpack_from("<H6xQ", content, position)
            # Object 0 is the free space, whose size includes its header. Others are padded to 8.
            if index == 0 and position + size != stop:
                break
            position += HEAP_HEADER_BYTES + -(-size // 8) * 8 if index else size
        if not 0 <= stop - position < HEAP_HEADER_BYTES:
            raise ValueError("a heap of strings is corrupt")
