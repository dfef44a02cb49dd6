//! Sparse matrices: each line lists the numbers of the columns in which its row has a 1.

use rustc_hash::FxHashMap;

use super::row_builder::{RowBuilder, remove_empty_columns};
use super::{
    Limits, find_line_end, get_entry, is_comment, is_line_end, is_separator, map_line_ranges,
    quote_excerpt, syntax_error,
};
use crate::{BitMatrix, Control, Error, Result, bitset};

/// Column numbers below this are looked up in an array, and larger ones in a hash map.
const MAX_ARRAY_INDEX: usize = 1 << 17;
/// The single-pass parser accepts rows of this many words, and wider ones while they take no more
/// memory than their text.
const MAX_SPARSE_WORD_COUNT: usize = 16;
/// The number of digits that always fits in a `u64`.
const MAX_DIGITS: usize = 19;

/// A matrix whose columns are named by numbers.
#[derive(Debug)]
pub struct NumberedMatrix {
    /// The number of each column, in ascending order.
    pub column_numbers: Vec<u64>,
    pub rows: BitMatrix,
    /// Whether some line has a number twice.
    pub has_repeats: bool,
}

/// The declared shape of a hypergraph, which has a row for each edge and a column for each vertex.
#[derive(Debug, Clone, Copy)]
pub struct HypergraphLayout {
    /// The offset of the first edge, after the header.
    pub start: usize,
    pub vertex_count: usize,
    pub edge_count: usize,
    /// The number of the first vertex: 0 or 1.
    pub first_vertex: u64,
    /// Whether each edge starts with its size.
    pub has_size_prefix: bool,
}

/// Parses the `.dat` format. The numbers that occur are the columns, so they may have gaps.
pub fn parse_dat(text: &[u8], limits: Limits, control: &Control) -> Result<NumberedMatrix> {
    let scanner = Scanner { text, start: 0, allows_dimacs_comments: false, control };
    // Small numbers need only one pass: each is its own bit index, and gaps are removed later.
    let parts = map_line_ranges(text, control, |range, part_count| {
        // The parts share the memory limit.
        let max_word_count = limits.max_matrix_bytes / 8 / part_count;
        let scanner = Scanner { text: &text[..range.end], start: range.start, ..scanner };
        scanner.build_unmapped_rows(max_word_count, limits.max_rows)
    })?;
    if let Some(parts) = parts.into_iter().collect::<Result<Option<Vec<_>>>>()? {
        return remove_empty_columns(parts, limits, control);
    }
    let column_numbers = scanner.collect_numbers(limits)?;
    let (mut small_columns, mut large_columns) = (vec![0; MAX_ARRAY_INDEX], FxHashMap::default());
    for (&number, column) in column_numbers.iter().zip(0..) {
        match get_array_index(number) {
            Some(index) => small_columns[index] = column,
            None => drop(large_columns.insert(number, column)),
        }
    }
    let mut rows = RowBuilder::new(bitset::count_words(column_numbers.len()));
    scanner.scan(|token, _| {
        match token {
            Token::Number(number) => rows.insert(
                get_array_index(number)
                    .map_or_else(|| large_columns[&number], |index| small_columns[index]),
            ),
            Token::RowEnd => rows.end_row()?,
        }
        Ok(true)
    })?;
    let has_repeats = rows.has_repeats();
    Ok(NumberedMatrix { rows: rows.finish(column_numbers.len()), column_numbers, has_repeats })
}

/// Parses the edges of a hypergraph, and checks them against the declared `layout`.
pub fn parse_hypergraph(
    text: &[u8],
    layout: HypergraphLayout,
    limits: Limits,
    control: &Control,
) -> Result<BitMatrix> {
    let HypergraphLayout { start, vertex_count, edge_count, first_vertex, has_size_prefix } =
        layout;
    limits.check_shape(edge_count, vertex_count)?;
    let vertices = first_vertex..first_vertex + vertex_count as u64;
    let mut edges = RowBuilder::new(bitset::count_words(vertex_count));
    let (mut declared_size, mut size) = (None, 0);
    Scanner { text, start, allows_dimacs_comments: true, control }.scan(|token, offset| {
        let fail = |message: String| Err(syntax_error(text, offset, message));
        match token {
            Token::Number(number) if has_size_prefix && declared_size.is_none() => {
                declared_size = Some(number);
            }
            Token::Number(vertex) if vertices.contains(&vertex) => {
                edges.insert((vertex - first_vertex) as usize);
                size += 1;
            }
            Token::Number(vertex) => {
                return fail(format!(
                    "vertex {vertex} is out of range: the header declares {vertex_count} \
                     vertices, numbered from {first_vertex}"
                ));
            }
            Token::RowEnd => {
                if let Some(expected) = declared_size.take().filter(|&expected| expected != size) {
                    return fail(format!("expected {expected} vertices, and found {size}"));
                }
                if edges.row_count() == edge_count {
                    return fail(format!("the header says {edge_count} edges, and there are more"));
                }
                edges.end_row()?;
                size = 0;
            }
        }
        Ok(true)
    })?;
    let row_count = edges.row_count();
    if row_count < edge_count {
        let message = format!("the header says {edge_count} edges, and there are {row_count}");
        return Err(Error::Input(message));
    }
    Ok(edges.finish(vertex_count))
}

/// Returns `number` as an index, or `None` if it is at least `MAX_ARRAY_INDEX`.
#[inline(always)]
fn get_array_index(number: u64) -> Option<usize> {
    (number < MAX_ARRAY_INDEX as u64).then_some(number as usize)
}

enum Token {
    Number(u64),
    /// The end of a line that contains a number.
    RowEnd,
}

/// Splits a text into numbers and rows, skipping blank lines and comments.
struct Scanner<'a> {
    text: &'a [u8],
    start: usize,
    /// Whether a line that starts with `c` is a comment.
    allows_dimacs_comments: bool,
    control: &'a Control,
}

impl Scanner<'_> {
    /// Returns the distinct numbers in ascending order, after checking the shape against `limits`.
    fn collect_numbers(&self, limits: Limits) -> Result<Vec<u64>> {
        let (mut is_used, mut large_numbers) = (vec![false; MAX_ARRAY_INDEX], FxHashMap::default());
        let mut row_count = 0;
        self.scan(|token, _| {
            match token {
                Token::Number(number) => match get_array_index(number) {
                    Some(index) => is_used[index] = true,
                    None => {
                        large_numbers.insert(number, ());
                        limits.check_shape(0, large_numbers.len())?;
                    }
                },
                Token::RowEnd => row_count += 1,
            }
            Ok(true)
        })?;
        let small_numbers = (0..).zip(is_used).filter_map(|(number, used)| used.then_some(number));
        let mut numbers: Vec<u64> = small_numbers.chain(large_numbers.into_keys()).collect();
        numbers.sort_unstable();
        limits.check_shape(row_count, numbers.len())?;
        Ok(numbers)
    }

    /// Returns the rows with each number as its own column, or `None` if that is wasteful or exceeds
    /// `max_word_count` or `max_row_count`.
    fn build_unmapped_rows(
        &self,
        max_word_count: usize,
        max_row_count: usize,
    ) -> Result<Option<RowBuilder>> {
        let text_word_count = (self.text.len() - self.start) / 8;
        let get_row_limit = |word_count: usize| match word_count {
            ..=MAX_SPARSE_WORD_COUNT => max_row_count.min(max_word_count / word_count),
            _ => max_row_count.min(max_word_count.min(text_word_count) / word_count),
        };
        let (mut rows, mut row_limit) = (RowBuilder::new(1), get_row_limit(1));
        let is_complete = self.scan(|token, _| {
            match token {
                Token::Number(number) if number < rows.column_capacity() as u64 => {
                    rows.insert(number as usize)
                }
                Token::Number(number) => {
                    let Some(column) = get_array_index(number) else { return Ok(false) };
                    let word_count = bitset::count_words(column + 1).next_power_of_two();
                    row_limit = get_row_limit(word_count);
                    if rows.row_count() >= row_limit {
                        return Ok(false);
                    }
                    rows.widen(word_count)?;
                    rows.insert(column);
                }
                Token::RowEnd => {
                    rows.end_row()?;
                    return Ok(rows.row_count() <= row_limit);
                }
            }
            Ok(true)
        })?;
        Ok(is_complete.then_some(rows))
    }

    /// Calls `visit` with each token and its offset until it returns false.
    ///
    /// Returns whether the whole text was visited.
    #[inline(always)]
    fn scan(&self, mut visit: impl FnMut(Token, usize) -> Result<bool>) -> Result<bool> {
        let text = self.text;
        let get_byte = |offset: usize| text.get(offset).copied().unwrap_or(b'\n');
        let is_delimiter = |byte: u8| is_separator(byte) || byte == b':';
        let mut offset = self.start;
        while offset < text.len() {
            self.control.check()?;
            let (line_start, mut has_number) = (offset, false);
            let mut byte = get_byte(offset);
            loop {
                if byte.is_ascii_digit() {
                    let (start, mut number) = (offset, 0_u64);
                    while byte.is_ascii_digit() {
                        number = number.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
                        offset += 1;
                        byte = get_byte(offset);
                    }
                    let is_terminated = byte == b' ' || is_line_end(byte) || is_delimiter(byte);
                    if offset - start > MAX_DIGITS || !is_terminated {
                        return Err(self.invalid_number_error(start));
                    }
                    if !visit(Token::Number(number), start)? {
                        return Ok(false);
                    }
                    has_number = true;
                }
                // A space is by far the most frequent separator, so it is tested first.
                if byte != b' ' {
                    if is_line_end(byte) {
                        break;
                    } else if !is_delimiter(byte) {
                        offset = self.skip_comment(offset, has_number)?;
                        break;
                    }
                }
                offset += 1;
                byte = get_byte(offset);
            }
            offset += 1;
            if has_number && !visit(Token::RowEnd, line_start)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the end of the comment at `offset`, or an error if no comment starts there.
    #[cold]
    fn skip_comment(&self, offset: usize, follows_number: bool) -> Result<usize> {
        let is_dimacs = self.allows_dimacs_comments && !follows_number && self.text[offset] == b'c';
        if is_dimacs || is_comment(self.text, offset) {
            Ok(find_line_end(self.text, offset))
        } else {
            Err(self.invalid_number_error(offset))
        }
    }

    #[cold]
    fn invalid_number_error(&self, offset: usize) -> Error {
        let entry = quote_excerpt(get_entry(self.text, offset));
        let message = format!("{entry} is not a column number of up to {MAX_DIGITS} digits");
        syntax_error(self.text, offset, message)
    }
}
