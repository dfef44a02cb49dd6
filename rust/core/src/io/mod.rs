//! Parsers and writers for the text formats of matrices, tables and lists of testors.

mod dense;
mod labeled;
mod render;
mod row_builder;
mod sparse;
pub mod table;
#[cfg(test)]
mod tests;
mod text_map;

use std::ops::Range;

use rayon::prelude::*;

pub use dense::{DenseLayout, parse_bol, parse_dense};
pub use labeled::{LabelIndex, LabeledSetParser};
pub use render::{LineStyle, Renderer};
pub use sparse::{HypergraphLayout, NumberedMatrix, parse_dat, parse_hypergraph};

use crate::{Control, Error, Result, bitset};

/// The maximum length, in bytes, of the input that an error message quotes.
const MAX_EXCERPT_BYTES: usize = 40;
/// The smallest part of a text, in bytes, that is worth a thread.
const MIN_CHUNK_BYTES: usize = 1 << 18;

/// The maximum sizes of input. A parser checks them before it allocates.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub max_rows: usize,
    pub max_columns: usize,
    /// The size of the packed matrix.
    pub max_matrix_bytes: usize,
    /// The number of cells in a table.
    pub max_cells: usize,
    /// The number of characters in one cell.
    pub max_cell_characters: usize,
}

impl Limits {
    /// Returns [`Error::Limit`] if a matrix of this shape exceeds a limit.
    fn check_shape(&self, row_count: usize, column_count: usize) -> Result<()> {
        let message = if column_count > self.max_columns {
            format!("{column_count} columns are more than the limit of {}", self.max_columns)
        } else if row_count > self.max_rows {
            format!("{row_count} rows are more than the limit of {}", self.max_rows)
        } else if row_count.saturating_mul(8 * bitset::count_words(column_count))
            > self.max_matrix_bytes
        {
            format!(
                "{row_count} rows of {column_count} columns take more than the limit of {} MiB",
                self.max_matrix_bytes >> 20
            )
        } else {
            return Ok(());
        };
        Err(Error::Limit(message))
    }
}

/// Reserves capacity for `additional` items, or returns [`Error::Memory`] instead of aborting.
fn try_reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    items.try_reserve(additional).map_err(|_| Error::Memory)
}

#[inline(always)]
fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Returns the offset of the first line terminator at or after `offset`, or the length of `text`.
fn find_line_end(text: &[u8], offset: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |length| offset + length)
}

/// Returns the offset of the first of `needles` at or after `offset`, or the length of `text`.
///
/// Tests eight bytes at a time, so that short cells of varying length cause no branch misprediction.
#[inline(always)]
fn find_any_byte<const N: usize>(text: &[u8], mut offset: usize, needles: [u8; N]) -> usize {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    while let Some(&chunk) = text[offset..].first_chunk() {
        let mut matches = 0;
        for needle in needles {
            let difference = u64::from_le_bytes(chunk) ^ (LOW_BITS * u64::from(needle));
            matches |= difference.wrapping_sub(LOW_BITS) & !difference & (LOW_BITS << 7);
        }
        if matches != 0 {
            return offset + matches.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    offset + text[offset..].iter().take_while(|byte| !needles.contains(byte)).count()
}

/// Returns the offset of the line that follows the terminator at `line_end`.
#[inline(always)]
fn find_next_line(text: &[u8], line_end: usize) -> usize {
    (line_end + 1 + usize::from(text[line_end..].starts_with(b"\r\n"))).min(text.len())
}

/// Returns `start`, one line start for each further thread, and the length of `text`.
fn find_chunk_boundaries(text: &[u8], start: usize) -> Vec<usize> {
    let byte_count = text.len() - start;
    let chunk_count = (byte_count / MIN_CHUNK_BYTES).clamp(1, rayon::current_num_threads());
    let line_starts = (1..chunk_count).map(|chunk_index| {
        let offset = start + byte_count / chunk_count * chunk_index;
        find_next_line(text, find_line_end(text, offset))
    });
    [start].into_iter().chain(line_starts).chain([text.len()]).collect()
}

/// Applies `parse` to consecutive ranges of whole lines in parallel. There is at least one.
/// Its second argument is the number of ranges.
fn map_line_ranges<T: Send>(
    text: &[u8],
    control: &Control,
    parse: impl Fn(Range<usize>, usize) -> T + Sync,
) -> Result<Vec<T>> {
    if text.len() < 2 * MIN_CHUNK_BYTES {
        return Ok(vec![parse(0..text.len(), 1)]);
    }
    control.run_in_pool(|| {
        let boundaries = find_chunk_boundaries(text, 0);
        let range_count = boundaries.len() - 1;
        Ok(boundaries.par_windows(2).map(|ends| parse(ends[0]..ends[1], range_count)).collect())
    })
}

/// Returns the number, counted from 1, of the line that contains `offset`.
pub fn get_line_number(text: &[u8], offset: usize) -> usize {
    let line_ends = memchr::memchr2_iter(b'\n', b'\r', &text[..offset.min(text.len())]);
    1 + line_ends.filter(|&end| !text[end..].starts_with(b"\r\n")).count()
}

/// Returns an [`Error::Syntax`] for the line that contains `offset`.
#[cold]
fn syntax_error(text: &[u8], offset: usize, message: impl std::fmt::Display) -> Error {
    Error::Syntax { line: get_line_number(text, offset), message: message.to_string() }
}

/// Returns the start of `token`, quoted and escaped for an error message.
fn quote_excerpt(token: &[u8]) -> String {
    let excerpt = String::from_utf8_lossy(&token[..token.len().min(MAX_EXCERPT_BYTES)]);
    let ellipsis = if token.len() > MAX_EXCERPT_BYTES { "..." } else { "" };
    format!("'{}{ellipsis}'", excerpt.escape_debug())
}

/// Returns whether `byte` separates the entries of a matrix row.
#[inline(always)]
fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b',' | b';')
}

/// Returns the entry of a matrix row that starts at `offset`.
fn get_entry(text: &[u8], offset: usize) -> &[u8] {
    text[offset..].split(|&byte| is_separator(byte) || is_line_end(byte)).next().unwrap_or_default()
}

/// Returns whether a comment starts at `offset`. A spreadsheet error such as `#N/A` is an entry.
fn is_comment(text: &[u8], offset: usize) -> bool {
    const SPREADSHEET_ERRORS: [&[u8]; 7] =
        [b"#N/A", b"#DIV/0!", b"#NAME?", b"#NULL!", b"#NUM!", b"#REF!", b"#VALUE!"];
    matches!(text.get(offset), Some(b'#' | b'%'))
        && !SPREADSHEET_ERRORS.contains(&get_entry(text, offset))
}
