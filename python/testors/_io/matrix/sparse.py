"""The .dat format: each line lists the numbers of the columns in which its row has a 1.

Other layouts also consist of lines of numbers, and use the same extension. They would parse as
sets and give a wrong result, so they are detected and reported.
"""

import re
from collections.abc import Sequence

from testors._core.io import TextParser
from testors._io.matrix.hypergraph import has_pace_header, parse_findminhs_header, parse_hgr
from testors._io.matrix.preview import (
    PreviewLine,
    has_bol_header,
    is_binary_entry,
    parse_integers,
    parse_number,
    preview_lines,
)
from testors._io.parser_limits import get_parser_limits
from testors._model.matrix import BasicMatrix
from testors.errors import InputError, Message, OptionHint

_MIN_DENSE_ROW_LENGTH = 3
"""From this length, a line of only 0 and 1 repeats a number, so it is not a set."""
_MIN_TABLE_ROWS = 4
_HEAD_LINE_COUNT = 3
"""A header has at most two lines. Each check reads on only if these lines match its layout."""
_MIN_CONCLUSIVE_ROWS = 20
"""The number of size-prefixed rows that is no coincidence, even if the header disagrees."""


def parse_dat(text: bytes, threads: int | None, *, is_format_explicit: bool) -> BasicMatrix:
    """Return the matrix of a .dat file. An explicit format resolves any ambiguous layout."""
    parser = TextParser(text, get_parser_limits(), threads)
    head = preview_lines(text, max_count=_HEAD_LINE_COUNT)
    if not head:
        raise InputError("the file has no rows")
    if not head[0].fields[0][:1].isdigit() and has_pace_header(text):
        return parse_hgr(text, parser)
    if all(_is_name(field) for field in head[0].fields):
        from testors._io.matrix.named_sets import parse_named_sets

        return parse_named_sets(text, threads, is_format_explicit=False)
    _check_not_dense(text, head)
    if not is_format_explicit and (alternative := _find_alternative_layout(text, head)):
        raise _create_ambiguity_error(alternative)
    native, column_numbers, has_repeats = parser.parse_dat_matrix()
    if not column_numbers:
        raise InputError("the file has no rows")
    if has_repeats and not is_format_explicit and _is_numeric_table(preview_lines(text)):
        hint = ("use ", OptionHint("format", "csv"), " if this is a table")
        raise _create_ambiguity_error(
            ("the lines have equal lengths and most repeat a number: ", hint)
        )
    return BasicMatrix._wrap(native, column_numbers)


def _create_ambiguity_error(alternative: Message) -> InputError:
    return InputError(alternative, ", or ", OptionHint("format", "dat"), " if each line is a set")


def _is_name(field: bytes) -> bool:
    """Return whether `field` is not a number, even in a form such as `7:` or `1:5`."""
    return parse_number(field.strip(b":").rpartition(b":")[2]) is None


def _check_not_dense(text: bytes, head: Sequence[PreviewLine]) -> None:
    """Raise `InputError` if the lines of `text` are rows of 0 and 1."""
    if not all(map(is_binary_entry, head[-1].fields)):
        return
    lines = preview_lines(text)
    rows = [b"".join(line.fields) for line in lines]
    is_binary = not any(row.strip(b"01") for row in rows)
    is_rectangular = len(set(map(len, rows))) == 1 and len(rows[0]) >= _MIN_DENSE_ROW_LENGTH
    are_single_digits = all(len(line.fields) == len(rows[0]) for line in lines)
    are_bit_strings = len(lines) > 1 and all(len(line.fields) == 1 for line in lines)
    if is_binary and is_rectangular and (are_single_digits or are_bit_strings):
        format = "plain"
    elif len(rows[-1]) >= _MIN_DENSE_ROW_LENGTH and has_bol_header(lines):
        format = "bol"
    else:
        return
    raise InputError(
        "a dat file lists column numbers on each line; for rows of 0 and 1, use ",
        OptionHint("format", format),
    )


def _find_alternative_layout(text: bytes, head: Sequence[PreviewLine]) -> Message:
    """Return a description of another layout that `text` matches, or "" if there is none."""
    if _has_size_prefixes(text, head):
        return (
            "line 1 may be a header, and each later line may start with its size: use ",
            OptionHint("format", "findminhs"),
            " if so",
        )
    if b":" in head[0].text and _has_row_labels_or_values(preview_lines(text)):
        return "the colons may mark row labels or values: remove those if so"
    if b";" in text and any(map(_mixes_separators, preview_lines(text))):
        return "the semicolons may separate sets: put each set on its own line if so"
    return ""


def _has_size_prefixes(text: bytes, head: Sequence[PreviewLine]) -> bool:
    """Return whether `text` matches findminhs: a header, and rows that start with their size."""
    header = parse_findminhs_header(head)
    if header is None or len(head) < 2 or not _is_sized_edge(head[1], header.vertex_count):
        return False
    lines = preview_lines(text)
    if not all(_is_sized_edge(line, header.vertex_count) for line in lines[1:]):
        return False
    if len(lines) > _MIN_CONCLUSIVE_ROWS and not _has_equal_lengths(lines[1:]):
        return True
    return header.edge_count + 1 == sum(1 for _ in re.finditer(rb"(?<![^\r\n])[ \t]*[0-9]", text))


def _is_sized_edge(line: PreviewLine, vertex_count: int) -> bool:
    """Return whether `line` is a size, followed by that many numbers below `vertex_count`."""
    size, *vertices = parse_integers(line.fields) or [-1]
    return size == len(vertices) and max(vertices, default=0) < vertex_count


def _has_equal_lengths(lines: Sequence[PreviewLine]) -> bool:
    return len({len(line.fields) for line in lines}) == 1


def _is_numeric_table(lines: Sequence[PreviewLine]) -> bool:
    """Return whether `lines` have equal field counts, and most of them repeat a field."""
    if len(lines) < _MIN_TABLE_ROWS or not _has_equal_lengths(lines):
        return False
    repeat_count = sum(len(set(line.fields)) < len(line.fields) for line in lines)
    return repeat_count > len(lines) / 2


def _has_row_labels_or_values(lines: Sequence[PreviewLine]) -> bool:
    """Return whether every line has the form `7: 1 2 3` or `1:5 2:8`, and some has a space."""
    if not all(b":" in line.text for line in lines):
        return False
    return any(re.search(rb"[0-9][ \t,]+[0-9]", line.text) for line in lines)


def _mixes_separators(line: PreviewLine) -> bool:
    """Return whether semicolons separate some fields of `line`, but not all."""
    return 0 < line.text.rstrip(b"; \t").count(b";") < len(line.fields) - 1
