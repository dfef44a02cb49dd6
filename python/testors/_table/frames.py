"""Splits a table of any supported type into named columns, and validates its shape."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set, Sized
from typing import Any, NamedTuple

import numpy as np

from testors._model.block_table import BlockTable
from testors._model.column_index import ColumnIndex, Name
from testors._table.adapters import DictionarySeries, encode_dictionary, is_library_instance
from testors._table.batch_encoding import is_batchable_shape
from testors._utils.fork import is_forked_process
from testors._utils.memory import check_available_memory
from testors.errors import InputError, LimitError
from testors.limits import MAX_CELLS, check_shape

MAX_FIRST_COLUMN_NUMBER = 999
"""Names that are all larger integers, such as years, are not column numbers."""
_COLUMN_NUMBER = re.compile(r"[1-9][0-9]{0,8}")


class Frame(NamedTuple):
    """The columns of a table, not yet encoded."""

    names: tuple[Name, ...]
    series: Sequence[Any]
    """One sequence of values per name, all of one length."""
    has_names: bool = True
    """False if the names are only the column indices."""


class _SparseColumn:
    """A column of a SciPy CSC matrix, which is made dense only while it is encoded."""

    def __init__(self, matrix: Any, index: int) -> None:
        self._matrix, self._index = matrix, index

    def __len__(self) -> int:
        return int(self._matrix.shape[0])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        entries = slice(*self._matrix.indptr[self._index : self._index + 2])
        dense = np.zeros(len(self), self._matrix.dtype)
        np.add.at(dense, self._matrix.indices[entries], self._matrix.data[entries])
        return dense


def split_columns(X: Any) -> Frame:
    """Return the columns of `X`, or raise `InputError` if it is not a non-empty table."""
    frame = _split_table(X)
    names, series = ColumnIndex(frame.names).names, frame.series
    if not names:
        raise InputError("the table has no features")
    for name, values in zip(names, series, strict=True):
        if not is_series(values):
            raise InputError(
                f"column {name!r} must be a sequence of values, not {describe_value(values)}"
            )
        if len(values) != len(series[0]):
            raise InputError(
                f"column {name!r} has {len(values):,} values, "
                f"and column {names[0]!r} has {len(series[0]):,}"
            )
    _check_size(len(series[0]), len(names))
    return frame


def is_dataframe(X: object) -> bool:
    """Return whether `X` is a table of pandas, polars or pyarrow."""
    return (
        is_library_instance(X, "pandas", "DataFrame")
        or is_library_instance(X, "polars", "DataFrame", "LazyFrame")
        or is_library_instance(X, "pyarrow", "Table", "RecordBatch")
    )


def is_series(values: object) -> bool:
    """Return whether `values` is an ordered collection of cells."""
    if isinstance(values, list | np.ndarray | DictionarySeries):
        return getattr(values, "ndim", 1) > 0
    if isinstance(values, str | bytes | Mapping | Set) or getattr(values, "ndim", 1) == 0:
        return False
    is_indexed = hasattr(values, "__getitem__") or hasattr(values, "__array__")
    return isinstance(values, Sized) and is_indexed


def describe_value(value: object) -> str:
    """Return a short description of `value` for an error message."""
    return repr(value) if isinstance(value, str | int) else f"a {type(value).__name__}"


def _check_size(object_count: int, feature_count: int) -> None:
    """Raise an error if the table has no objects, or exceeds a limit or the available memory."""
    if object_count == 0:
        raise InputError("the table has no objects")
    check_shape(object_count, feature_count)
    cell_count = object_count * feature_count
    if cell_count > MAX_CELLS:
        raise LimitError(
            f"a table of {object_count:,} objects and {feature_count:,} features "
            f"has more than the limit of {MAX_CELLS:,} cells"
        )
    check_available_memory("encoding this table", cell_count)


def _split_table(X: Any) -> Frame:
    """Return the names and the columns of `X`, which may be any supported type of table."""
    if isinstance(X, BlockTable):
        return _split_blocks(X)
    if is_dataframe(X):
        return _split_dataframe(X)
    if is_library_instance(X, "scipy.sparse", "sparray", "spmatrix"):
        return _split_array(X)
    if isinstance(X, Mapping):
        return Frame(tuple(X), list(X.values()))
    if isinstance(X, np.ndarray) and X.dtype.names:
        return Frame(X.dtype.names, [X[name] for name in X.dtype.names])
    if hasattr(X, "__array__"):
        return _split_array(X if hasattr(X, "shape") else np.asarray(X))
    if isinstance(X, str | bytes | os.PathLike):
        raise InputError("X must be a table in memory: read a file with read_table first")
    if isinstance(X, tuple) and len(X) == 2 and is_dataframe(X[0]):
        raise InputError("read_table returns both X and y: pass them as *read_table(...)")
    if not isinstance(X, Iterable) or isinstance(X, Set):
        raise InputError(
            f"X must be an array, a dataframe or a list of rows, not {describe_value(X)}"
        )
    return _split_rows(list(X))


def _split_dataframe(X: Any) -> Frame:
    if is_library_instance(X, "pandas", "DataFrame"):
        has_names = not is_library_instance(X.columns, "pandas", "RangeIndex")
        return Frame(tuple(X.columns.tolist()), _list_pandas_columns(X), has_names)
    if is_library_instance(X, "pyarrow", "Table", "RecordBatch"):
        return Frame(tuple(X.column_names), X.columns)
    if is_library_instance(X, "polars", "LazyFrame"):
        if is_forked_process():
            raise InputError(
                "X is a polars LazyFrame, and polars can deadlock in a forked process: "
                'call collect() before the fork, or use the "spawn" start method'
            )
        X = X.collect()
    return Frame(_parse_column_numbers(X.columns), _list_polars_columns(X))


def _list_polars_columns(X: Any) -> list[Any]:
    """Return the columns of `X`. In a wide frame, strings become lists, which can be batched."""
    import polars as pl

    columns: list[Any] = X.get_columns()
    if not is_batchable_shape(*X.shape):
        return columns
    typed_columns = zip(columns, X.dtypes, strict=True)
    return [c.to_list() if isinstance(dtype, pl.String) else c for c, dtype in typed_columns]


def _list_pandas_columns(X: Any) -> list[Any]:
    """Return the columns of `X`. Where it is exact, a wide frame avoids a `Series` for each."""
    if not is_batchable_shape(*X.shape):
        return [series for _, series in X.items()]
    indices_by_dtype: dict[Any, list[int]] = {}
    for index, dtype in enumerate(X.dtypes.tolist()):
        is_exact = isinstance(dtype, np.dtype) or dtype.name in ("str", "string")
        indices_by_dtype.setdefault(dtype if is_exact else None, []).append(index)
    columns: dict[int, Any] = {}
    for dtype, indices in indices_by_dtype.items():
        part = X if len(indices_by_dtype) == 1 else X.iloc[:, indices]
        series = (series for _, series in part.items()) if dtype is None else part.to_numpy().T
        columns.update(zip(indices, series, strict=True))
    return [columns[index] for index in range(len(columns))]


def _parse_column_numbers(names: list[str]) -> tuple[Name, ...]:
    """Return `names` as integers if they are column numbers, which polars stores as strings."""
    if names and all(map(_COLUMN_NUMBER.fullmatch, names)):
        numbers = tuple(map(int, names))
        if min(numbers) <= MAX_FIRST_COLUMN_NUMBER:
            return numbers
    return tuple(names)


def _split_blocks(table: BlockTable) -> Frame:
    series: list[DictionarySeries | None] = [None] * len(table.names)
    is_batched = is_batchable_shape(*table.shape)
    for block in table.blocks:
        dictionary = encode_dictionary(block.values, block.is_nominal, sort_values=is_batched)
        for index, indices in zip(block.column_indexes, block.indices, strict=True):
            series[index] = DictionarySeries(dictionary, indices, table.names[index])
    return Frame(table.names, series)


def _split_array(X: Any) -> Frame:
    if len(X.shape) != 2:
        raise InputError(f"X must have 2 dimensions, objects and features, not shape {X.shape}")
    _check_size(*X.shape)
    indices = tuple(range(X.shape[1]))
    if hasattr(X, "tocsc"):
        matrix = X.tocsc()
        return Frame(indices, [_SparseColumn(matrix, j) for j in indices], has_names=False)
    array = np.asarray(X)
    if hasattr(X, "mask"):
        array = np.ma.MaskedArray(array, np.ma.getmask(X))
    return Frame(indices, list(array.T), has_names=False)


def _split_rows(rows: list[Any]) -> Frame:
    """Return the columns of `rows`, which are mappings or sequences of equal length."""
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = tuple(dict.fromkeys(name for row in rows for name in row))
        _check_size(len(rows), len(names))
        return Frame(names, [[row.get(name) for row in rows] for name in names])
    for index, row in enumerate(rows):
        if not isinstance(row, list | tuple) and not is_series(row):
            raise InputError(
                f"row {index} of X must be a sequence of values, not {describe_value(row)}"
            )
        if len(row) != len(rows[0]):
            raise InputError(
                f"row {index} of X has {len(row)} values, and row 0 has {len(rows[0])}"
            )
    _check_size(len(rows), len(rows[0]) if rows else 0)
    rows = [row if isinstance(row, list | tuple) else _list_cells(row) for row in rows]
    indices = tuple(range(len(rows[0])))
    series = [[row[j] for row in rows] for j in indices]
    return Frame(getattr(rows[0], "_fields", indices), series, hasattr(rows[0], "_fields"))


def _list_cells(row: Any) -> list[Any]:
    """Return the cells of `row`, with None for a masked one."""
    return list(row.tolist() if isinstance(row, np.ma.MaskedArray) else row)
