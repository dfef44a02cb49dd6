"""Encodes many short columns per NumPy call, where the fixed cost of a call would dominate."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from testors._table.adapters import DictionarySeries, encode_column
from testors._table.column import Column, DeclaredType, Mask, get_code_dtype
from testors.errors import InputError

_BatchEncoder = Callable[[Sequence[Any]], Iterator[Column]]

MIN_BATCHED_COLUMNS = 32
MAX_BATCHED_OBJECTS = 1000
"""Longer columns are faster to hash one by one than to sort together."""
_BATCH_CELLS = 2**18


def is_batchable_shape(object_count: int, column_count: int) -> bool:
    """Return whether a table of this shape is faster to encode in batches."""
    return object_count <= MAX_BATCHED_OBJECTS and column_count >= MIN_BATCHED_COLUMNS


def encode_in_batches(series: Sequence[Any]) -> dict[int, Column]:
    """Return, by index and with sorted values, the `series` that can be encoded in batches."""
    if not (series and is_batchable_shape(len(series[0]), len(series))):
        return {}
    batches: dict[tuple[_BatchEncoder, Hashable], list[int]] = {}
    for index, values in enumerate(series):
        if key := _get_batch_key(values):
            batches.setdefault(key, []).append(index)
    columns: dict[int, Column] = {}
    for (encode, _), indices in batches.items():
        # An encoder that declines its series yields nothing.
        columns.update(zip(indices, encode([series[index] for index in indices]), strict=False))
    return columns


def _get_batch_key(values: Any) -> tuple[_BatchEncoder, Hashable] | None:
    """Return the encoder of `values`, with a key that is equal for series it can take together."""
    if isinstance(values, DictionarySeries):
        return _encode_indices, id(values.dictionary)
    is_array = type(values) is np.ndarray and values.ndim == 1
    if is_array and values.dtype.kind in "biuf":
        return _encode_numbers, values.dtype
    if (is_array or isinstance(values, list)) and isinstance(values[0], str):
        return _encode_strings, None
    return None


def _encode_strings(series: Sequence[Any]) -> Iterator[Column]:
    """Encode `series` if they contain only strings and missing values."""
    cells = chain.from_iterable(s if isinstance(s, list) else s.tolist() for s in series)
    try:
        entries = encode_column(list(cells), "X")
    except InputError:
        return  # Encoding each series alone locates the error.
    if entries.value_types == {str}:
        entries = entries.sort_values()
        for keys in _stack_in_batches(entries.codes.reshape(len(series), -1)):
            yield from _encode_keys(keys, keys == entries.value_count, entries)


def _encode_numbers(arrays: Sequence[NDArray[Any]]) -> Iterator[Column]:
    """Yield a column for each of the numeric `arrays`, in which NaN is missing."""
    for keys in _stack_in_batches(arrays):
        yield from _encode_keys(keys, keys != keys, None)


def _encode_indices(series: Sequence[DictionarySeries]) -> Iterator[Column]:
    """Encode `series`, which share one dictionary whose values are sorted."""
    entries, entry_codes = series[0].dictionary
    for indices in _stack_in_batches([values.indices for values in series]):
        keys = entry_codes[indices]
        yield from _encode_keys(keys, keys == entries.value_count, entries)


def _stack_in_batches(arrays: Sequence[NDArray[Any]] | NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yield consecutive `arrays` as the rows of matrices of at most `_BATCH_CELLS` cells."""
    batch_size = _BATCH_CELLS // len(arrays[0])
    for start in range(0, len(arrays), batch_size):
        yield np.array(arrays[start : start + batch_size])


def _encode_keys(keys: NDArray[Any], is_missing: Mask, entries: Column | None) -> Iterator[Column]:
    """Encode each row of `keys`, which are values or codes of `entries`. Missing sorts last."""
    order = np.argsort(keys, axis=1)
    sorted_keys, is_missing = (np.take_along_axis(array, order, 1) for array in (keys, is_missing))
    is_first = ~is_missing
    is_first[:, 1:] &= sorted_keys[:, 1:] != sorted_keys[:, :-1]
    codes = np.empty(keys.shape, get_code_dtype(keys.shape[1]))
    np.put_along_axis(codes, order, np.cumsum(is_first, axis=1) - ~is_missing, 1)
    distinct_keys = sorted_keys[is_first]
    values = distinct_keys if entries is None else entries.values[distinct_keys]
    declared_type = DeclaredType.ANY if entries is None else entries.declared_type
    start = 0
    counts = zip(is_first.sum(axis=1).tolist(), is_missing.sum(axis=1).tolist(), strict=True)
    for row, (value_count, missing_count) in zip(codes, counts, strict=True):
        packed_codes = row.astype(get_code_dtype(value_count), copy=False).tobytes()
        # A bound method is one object for the garbage collector to track, and a closure is several.
        load_values = values[start : start + value_count].view
        yield Column(
            packed_codes, value_count, missing_count, load_values, declared_type, is_sorted=True
        )
        start += value_count
