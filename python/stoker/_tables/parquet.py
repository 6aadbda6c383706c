"""Decodes Parquet with pyarrow, for the C library, whose threads call it and whose storage has the
bytes. pyarrow is kept to the calling thread."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from stoker import _core
from stoker._base.records import pickled_as
from stoker._graph.callback import Callback

_TAIL_BYTES = 64 << 10  # Most footers fit.
_BUFFER_BYTES = 4 << 20  # of each column that is being read
_HUGE_PAGE_BYTES = 32 << 20
_KEPT_FOOTERS = 128
_SAMPLED_ROWS = 32
_VALUE_BYTES = {"BOOLEAN": 0, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}  # Others have 8, or so.


class _File:
    """An stk_parquet_file, with as much of a Python file as pyarrow needs."""

    closed = False

    def __init__(self, pointer: int, size: int) -> None:
        self._pointer = pointer
        self.size = size
        self._position = 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._position = offset + (0, self._position, self.size)[whence]

    def read(self, count: int) -> Any:
        if self._position < 0:
            raise ValueError("it has a negative offset")
        if count > _HUGE_PAGE_BYTES:  # The allocator would keep the last few for a while.
            pa.default_memory_pool().release_unused()
        buffer = pa.allocate_buffer(max(min(count, self.size - self._position), 0))
        _core.read_parquet_file(self._pointer, self._position, buffer)
        self._position += buffer.size
        return buffer

    def read_tail(self, count: int) -> bytes:
        self.seek(-min(count, self.size), os.SEEK_END)
        return bytes(self.read(count))

    def close(self) -> None:
        """The library closes the file."""


def _read_footer(file: _File) -> tuple[Any, int]:
    """The metadata, and a fingerprint. A file ends in its footer, the length of it, and a mark."""
    tail = file.read_tail(_TAIL_BYTES)
    if tail.startswith(b"version https://git-lfs"):
        raise ValueError("it is a pointer of Git LFS, whose content has not been fetched")
    if not tail.endswith((b"PAR1", b"PARE")):
        raise ValueError("it does not end as Parquet does, so it is cut short or of another format")
    if (length := int.from_bytes(tail[-8:-4], "little") + 8) > len(tail):
        tail = file.read_tail(length)
    fingerprint = int.from_bytes(hashlib.blake2b(tail, digest_size=8).digest(), "little")
    return pq.ParquetFile(pa.BufferReader(tail)).metadata, fingerprint


def _leaf_names(name: str, kind: Any) -> Iterator[str]:
    """Of a field's columns in the file, in their order. Lists add nothing to a name."""
    kind = getattr(kind, "storage_type", kind)
    if not kind.num_fields:
        yield name
    for field in map(kind.field, range(kind.num_fields)):
        inner = f"{name}.{field.name}" if pa.types.is_struct(kind) else name
        yield from _leaf_names(inner, field.type)


def _without_numbers(name: str) -> str:
    """Numbers may pick items of lists. If they name fields, a few more columns are read."""
    first, *others = name.split(".")
    return ".".join([first, *(x for x in others if not x.isdigit()), ""])


def _find_leaves(schema: Any, columns: Sequence[str]) -> list[int]:
    wanted = tuple(map(_without_numbers, columns))
    names = (name for field in schema for name in _leaf_names(field.name, field.type))
    return [i for i, name in enumerate(names) if _without_numbers(name).startswith(wanted)]


def _decoded_bytes(chunk: Any) -> int:
    plain = chunk.num_values * _VALUE_BYTES.get(chunk.physical_type, 8)
    return int(max(chunk.total_uncompressed_size, plain))


def _may_repeat(chunk: Any) -> bool:
    """Whether nearly all its values are indices into its dictionary, whose sizes no footer has."""
    if chunk.physical_type != "BYTE_ARRAY" or not chunk.has_dictionary_page:
        return False
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset
    return bool(chunk.total_compressed_size - dictionary < 4 * chunk.num_values + (16 << 10))


def _read_batches(file: _File, metadata: Any, group: int, leaves: list[int], rows: int) -> Any:
    parquet = pq.ParquetFile(
        pa.PythonFile(file, "r"),
        metadata=metadata,
        buffer_size=0 if rows >= metadata.row_group(group).num_rows else _BUFFER_BYTES,
        pre_buffer=False,
        page_checksum_verification=True,
    )
    paths = [metadata.schema.column(leaf).path for leaf in leaves]
    return parquet.iter_batches(rows, [group], paths, use_threads=False)


def _measure_repeats(file: _File, metadata: Any, number: int, leaves: list[int]) -> int:
    """How many bytes a row has beyond the footer's account, by a group's first rows."""
    group = metadata.row_group(number)
    leaves = [leaf for leaf in leaves if _may_repeat(group.column(leaf))]
    if not leaves:
        return 0
    try:
        batch = next(_read_batches(file, metadata, number, leaves, _SAMPLED_ROWS))
    except MemoryError:
        raise
    except (OSError, pa.ArrowException, StopIteration):
        return 0  # Damage is reported with the rows that it costs.
    stated = sum(_decoded_bytes(group.column(leaf)) for leaf in leaves) // group.num_rows
    expanded = [column for column in batch.columns if not pa.types.is_dictionary(column.type)]
    measured = sum(column.nbytes for column in expanded) // batch.num_rows
    return int(measured - stated) if measured > 1.5 * stated else 0


@pickled_as("parquet decoder", "columns")
class ParquetDecoder(Callback):
    """The methods are the callbacks of an stk_parquet_decoder."""

    def __init__(self, columns: Sequence[str]) -> None:
        super().__init__()
        self.columns = columns
        self._footers: dict[int, tuple[Any, list[int]]] = {}  # by fingerprint, oldest first
        self.capsule = _core.parquet_decoder(self)

    def _load_footer(self, file: _File) -> tuple[Any, list[int], int]:
        metadata, fingerprint = _read_footer(file)
        leaves = _find_leaves(metadata.schema.to_arrow_schema(), self.columns)
        self._footers[fingerprint] = metadata, leaves
        for old in list(self._footers)[:-_KEPT_FOOTERS]:
            self._footers.pop(old, None)
        return metadata, leaves, fingerprint

    def read_footer(
        self, pointer: int, size: int, wants_sample: bool
    ) -> tuple[object, list[tuple[int, int]], int, int]:
        file = _File(pointer, size)
        metadata, leaves, fingerprint = self._load_footer(file)
        groups = [
            (group.num_rows, sum(_decoded_bytes(group.column(leaf)) for leaf in leaves))
            for group in map(metadata.row_group, range(metadata.num_row_groups))
        ]
        filled = [number for number, (rows, _) in enumerate(groups) if rows > 0]
        extra = (
            _measure_repeats(file, metadata, filled[0], leaves) if wants_sample and filled else 0
        )
        return metadata.schema.to_arrow_schema().__arrow_c_schema__(), groups, fingerprint, extra

    def read_runs(
        self, pointer: int, size: int, fingerprint: int, group: int, rows: int
    ) -> Iterator[tuple[object, object, int]]:
        file = _File(pointer, size)
        metadata, leaves = self._footers.get(fingerprint) or self._load_footer(file)[:2]
        return map(_export, _read_batches(file, metadata, group, leaves, rows))


def _export(batch: Any) -> tuple[object, object, int]:
    schema, array = batch.__arrow_c_array__()
    return schema, array, batch.get_total_buffer_size()
