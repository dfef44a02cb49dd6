from collections.abc import Sequence
from typing import Self, final

from . import Matrix
from .sets import SetList

__all__ = ["Renderer", "TextParser"]

# Named tuples of `testors._io`, whose fields are read by name.
_ParserLimits = tuple[int, int, int, int, int]
_SetSyntax = tuple[str, bool, bool]
_HypergraphHeader = tuple[int, int, int, int, bool]

@final
class TextParser:
    def __new__(cls, text: bytes, limits: _ParserLimits, threads: int | None = None) -> Self: ...
    def parse_bol_matrix(self) -> Matrix: ...
    def parse_dense_matrix(
        self, start: int, column_count: int | None, has_row_labels: bool
    ) -> Matrix:
        """Return the basic matrix of the rows of 0 and 1 from the byte offset `start`."""
    def parse_dat_matrix(self) -> tuple[Matrix, list[int], bool]:
        """Return the basic matrix, each column's number, and whether a line has a number twice."""
    def parse_hypergraph_matrix(self, header: _HypergraphHeader) -> Matrix: ...
    def parse_labeled_matrix(
        self, syntax: _SetSyntax, column_count: int, label_columns: Sequence[tuple[str, int]]
    ) -> Matrix:
        """Return the basic matrix. `label_columns` pairs each label with its column index."""
    def index_labels(self, syntax: _SetSyntax) -> tuple[list[str], list[tuple[int, int]]]:
        """Return the distinct labels, and the index pairs of those adjacent in some line."""
    def parse_labeled_sets(
        self, syntax: _SetSyntax, column_count: int, label_columns: Sequence[tuple[str, int]]
    ) -> SetList:
        """Return a set for each line. `label_columns` pairs each label with its column index."""
    def parse_masks(self, start: int, column_count: int) -> SetList:
        """Return the rows of 0 and 1 from the byte offset `start`, as sets."""

@final
class Renderer:
    def __new__(
        cls,
        column_count: int,
        labels: Sequence[str] | None,
        separator: str,
        prefix: str = "",
        suffix: str = "\n",
    ) -> Self:
        """Render each set as the `labels` of its members, or with None as a row of 0 and 1."""
    @property
    def max_line_length(self) -> int:
        """An upper bound on the length of a line, in bytes."""
    def render(self, sets: SetList, start: int, stop: int) -> bytes:
        """Return a line for each set at an index from `start` up to `stop`."""
