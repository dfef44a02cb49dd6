"""The first lines of a matrix file, from which its layout is determined."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_MAX_PREVIEW_LINES = 50
_MIN_PREVIEW_LINES = 4
"""The number of lines that a preview includes, however long they are."""
_MAX_PREVIEW_BYTES = 2**16
_MAX_LINE_BYTES = 2**24
"""The prefix of a line that is previewed. It fits a header with the maximum number of columns."""
_MAX_INTEGER_DIGITS = 19
_LINE = re.compile(rb"[^\r\n]+")
_SEPARATORS_TO_SPACES = bytes.maketrans(b",;", b"  ")


class PreviewLine(NamedTuple):
    """A line that is neither blank nor a comment."""

    text: bytes
    fields: list[bytes]
    """The tokens between spaces, tabs, commas and semicolons, up to any trailing comment."""
    end: int
    """The offset of the line terminator."""


def preview_lines(
    text: bytes,
    comment_markers: tuple[bytes, ...] = (b"#", b"%"),
    max_count: int = _MAX_PREVIEW_LINES,
) -> list[PreviewLine]:
    """Return up to `max_count` of the first lines of `text` that have content."""
    lines: list[PreviewLine] = []
    byte_count = 0
    for match in _LINE.finditer(text):
        line = text[match.start() : min(match.end(), match.start() + _MAX_LINE_BYTES)]
        if line.lstrip().startswith(comment_markers):
            continue
        content = line.partition(b" #")[0].partition(b"\t#")[0].partition(b" %")[0]
        if fields := content.translate(_SEPARATORS_TO_SPACES).split():
            lines.append(PreviewLine(line, fields, match.end()))
            byte_count += len(line)
        is_large = byte_count > _MAX_PREVIEW_BYTES and len(lines) >= _MIN_PREVIEW_LINES
        if is_large or len(lines) == max_count:
            break
    return lines


def parse_integers(fields: Iterable[bytes]) -> list[int] | None:
    """Return `fields` as non-negative integers, or None if any is something else."""
    fields = list(fields)
    if all(map(bytes.isdigit, fields)) and max(map(len, fields), default=0) <= _MAX_INTEGER_DIGITS:
        return list(map(int, fields))
    return None


def parse_number(field: bytes) -> float | None:
    """Return the value of a number in any notation, or None if `field` is not one."""
    try:
        return float(field) if field[-1:].isdigit() or field.endswith(b".") else None
    except ValueError:
        return None


def is_binary_entry(field: bytes) -> bool:
    """Return whether `field` is 0 or 1 in any notation, a boolean, or a string of bits."""
    if not field.strip(b"01") or field.lower() in (b"true", b"false"):
        return True
    return parse_number(field) in (0, 1)


def has_bol_header(lines: Sequence[PreviewLine]) -> bool:
    """Return whether `lines` are a row count and a column count, followed by rows that match."""
    header_length = 1 if lines and len(lines[0].fields) == 2 else 2
    counts = parse_integers(field for line in lines[:header_length] for field in line.fields)
    rows = [line.fields for line in lines[header_length:]]
    if counts is None or len(counts) != 2 or not rows:
        return False
    # Binary numbers such as 10 and 11 are also rows of a plain matrix, if all have one length.
    is_binary = all(is_binary_entry(field) for line in lines for field in line.fields)
    if is_binary and len({len(b"".join(line.fields)) for line in lines}) == 1:
        return False
    return all(
        counts[1] in (len(row), len(b"".join(row))) and all(map(is_binary_entry, row))
        for row in rows
    )


def find_separator(text: bytes) -> str:
    """Return the first of comma, semicolon and tab that `text` contains, or otherwise a space."""
    return next((separator for separator in ",;\t" if separator.encode() in text), " ")
