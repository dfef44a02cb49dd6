//! The assembly of a matrix from column numbers, before its width is known.

use super::{Limits, NumberedMatrix, try_reserve};
use crate::{BitMatrix, Control, Error, Result, bitset};

/// The finished rows of a matrix, followed by the current row.
pub struct RowBuilder {
    words: Vec<u64>,
    word_count: usize,
    row_count: usize,
    /// Nonzero once a bit was set twice. A word is faster to update than a `bool`.
    repeated_bits: u64,
}

impl RowBuilder {
    pub fn new(word_count: usize) -> Self {
        Self { words: vec![0; word_count], word_count, row_count: 0, repeated_bits: 0 }
    }

    /// Returns the number of finished rows.
    #[inline(always)]
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// Returns whether a column was added twice to one row.
    pub fn has_repeats(&self) -> bool {
        self.repeated_bits != 0
    }

    #[inline(always)]
    pub fn column_capacity(&self) -> usize {
        64 * self.word_count
    }

    /// Adds `column`, which must be below the capacity, to the current row.
    #[inline(always)]
    pub fn insert(&mut self, column: usize) {
        let row_start = self.words.len() - self.word_count;
        let word = &mut self.words[row_start + column / 64];
        self.repeated_bits |= *word & 1 << (column % 64);
        *word |= 1 << (column % 64);
    }

    #[inline(always)]
    pub fn end_row(&mut self) -> Result<()> {
        try_reserve(&mut self.words, self.word_count)?;
        self.words.resize(self.words.len() + self.word_count, 0);
        self.row_count += 1;
        Ok(())
    }

    /// Extends every row to `word_count` words.
    #[cold]
    pub fn widen(&mut self, word_count: usize) -> Result<()> {
        let mut words = allocate_words((self.row_count + 1) * word_count)?;
        let old_rows = self.words.chunks_exact(self.word_count);
        for (row, old_row) in words.chunks_exact_mut(word_count).zip(old_rows) {
            row[..self.word_count].copy_from_slice(old_row);
        }
        (self.words, self.word_count) = (words, word_count);
        Ok(())
    }

    /// Returns the finished rows. `column_count` must need the width of the rows.
    pub fn finish(mut self, column_count: usize) -> BitMatrix {
        self.words.truncate(self.row_count * self.word_count);
        BitMatrix::from_words(column_count, self.words)
    }
}

fn allocate_words(word_count: usize) -> Result<Vec<u64>> {
    bytemuck::try_zeroed_vec(word_count).map_err(|()| Error::Memory)
}

/// Adjacent columns that move together. They lie within one word before and after the move.
struct ColumnRange {
    source: usize,
    target: usize,
    length: usize,
}

/// Returns, for each word of `used`, the moves that number its columns by their rank.
fn list_column_ranges(used: &[u64]) -> Vec<Vec<ColumnRange>> {
    let mut ranges: Vec<Vec<ColumnRange>> = used.iter().map(|_| Vec::new()).collect();
    for (target, source) in bitset::iter_set_bits(used).enumerate() {
        match ranges[source / 64].last_mut() {
            Some(last) if last.source + last.length == source && target % 64 > 0 => {
                last.length += 1
            }
            _ => ranges[source / 64].push(ColumnRange { source, target, length: 1 }),
        }
    }
    ranges
}

/// Concatenates the rows of `parts`, without the columns that have no 1. The other columns are
/// numbered by their original indices.
pub fn remove_empty_columns(
    parts: Vec<RowBuilder>,
    limits: Limits,
    control: &Control,
) -> Result<NumberedMatrix> {
    let has_repeats = parts.iter().any(RowBuilder::has_repeats);
    let finish = |part: RowBuilder| {
        let column_count = part.column_capacity();
        part.finish(column_count)
    };
    let parts: Vec<BitMatrix> = parts.into_iter().map(finish).collect();
    let mut used = bitset::empty(parts.iter().map(BitMatrix::column_count).max().unwrap_or(0));
    parts.iter().flat_map(BitMatrix::iter).for_each(|row| bitset::union_with(&mut used, row));
    let (row_count, column_count) =
        (parts.iter().map(BitMatrix::row_count).sum(), bitset::count(&used));
    limits.check_shape(row_count, column_count)?;
    let (ranges, word_count) = (list_column_ranges(&used), bitset::count_words(column_count));
    let mut words = allocate_words(row_count * word_count)?;
    let mut remaining = &mut words[..];
    let pair_with_output = |part: BitMatrix| {
        let output = remaining.split_off_mut(..part.row_count() * word_count);
        (part, output.expect("the rows fit"))
    };
    control.for_each_in_pool(parts.into_iter().map(pair_with_output), |_, (part, output)| {
        for (old_row, new_row) in part.iter().zip(output.chunks_exact_mut(word_count)) {
            control.check()?;
            for (word, ranges) in old_row.iter().zip(&ranges).filter(|&(&word, _)| word != 0) {
                for &ColumnRange { source, target, length } in ranges {
                    let bits = word >> (source % 64) & u64::MAX >> (64 - length);
                    new_row[target / 64] |= bits << (target % 64);
                }
            }
        }
        Ok(())
    })?;
    let column_numbers = bitset::iter_set_bits(&used).map(|column| column as u64).collect();
    Ok(NumberedMatrix {
        column_numbers,
        rows: BitMatrix::from_words(column_count, words),
        has_repeats,
    })
}
