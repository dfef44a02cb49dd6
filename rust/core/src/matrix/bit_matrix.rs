//! A 0/1 matrix with each row packed into words.

use std::slice::ChunksExact;

use super::tile::transpose_tile;
use crate::simd::Level;
use crate::{Control, Result, bitset, dispatch};

/// The words of each row that one thread transposes, which fill a cache line.
const WORDS_PER_TASK: usize = 8;

/// Rows as bit sets over the columns. The bits past the last column are 0.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct BitMatrix {
    column_count: usize,
    words: Vec<u64>,
}

impl BitMatrix {
    /// Returns a matrix with no rows.
    pub fn new(column_count: usize) -> Self {
        Self { column_count, words: Vec::new() }
    }

    /// Wraps concatenated rows of `bitset::count_words(column_count)` words each.
    pub fn from_words(column_count: usize, words: Vec<u64>) -> Self {
        assert!(
            words.len().is_multiple_of(bitset::count_words(column_count)),
            "the last row is incomplete"
        );
        Self { column_count, words }
    }

    /// Builds a matrix from the columns in which each row has a 1.
    pub fn from_rows<Row>(column_count: usize, rows: impl IntoIterator<Item = Row>) -> Self
    where
        Row: IntoIterator<Item = usize>,
    {
        let mut matrix = Self::new(column_count);
        rows.into_iter().for_each(|row| matrix.push_indices(row));
        matrix
    }

    #[inline]
    pub fn row_count(&self) -> usize {
        self.words.len() / self.word_count()
    }

    #[inline]
    pub fn column_count(&self) -> usize {
        self.column_count
    }

    /// Returns the number of words in a row.
    #[inline]
    pub fn word_count(&self) -> usize {
        bitset::count_words(self.column_count)
    }

    /// Returns all rows, concatenated.
    #[inline]
    pub fn as_words(&self) -> &[u64] {
        &self.words
    }

    pub fn into_words(self) -> Vec<u64> {
        self.words
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[u64] {
        &self.words[index * self.word_count()..][..self.word_count()]
    }

    #[inline]
    pub fn iter(&self) -> ChunksExact<'_, u64> {
        self.words.chunks_exact(self.word_count())
    }

    #[inline]
    pub fn push(&mut self, row: &[u64]) {
        assert_eq!(row.len(), self.word_count());
        self.words.extend_from_slice(row);
    }

    /// Appends a row with a 1 in each of `columns`.
    pub fn push_indices(&mut self, columns: impl IntoIterator<Item = usize>) {
        let start = self.words.len();
        self.words.resize(start + self.word_count(), 0);
        for column in columns {
            assert!(column < self.column_count, "column {column} is outside the matrix");
            bitset::insert(&mut self.words[start..], column);
        }
    }

    /// Returns the columns as bit sets over the rows.
    pub fn transpose(&self) -> Self {
        let mut transposed = self.allocate_transposed();
        self.transpose_words(0, &mut transposed.words);
        transposed
    }

    /// Like [`transpose`](Self::transpose), with the columns divided among the threads.
    pub(crate) fn transpose_in_parallel(&self, control: &Control) -> Result<Self> {
        let mut transposed = self.allocate_transposed();
        let task_length = 64 * WORDS_PER_TASK * transposed.word_count();
        control.for_each_in_pool(transposed.words.chunks_mut(task_length), |index, columns| {
            self.transpose_words(index * WORDS_PER_TASK, columns);
            control.check()
        })?;
        Ok(transposed)
    }

    /// Returns a matrix of zeros that has the shape of the transpose.
    fn allocate_transposed(&self) -> Self {
        let word_count = self.column_count * bitset::count_words(self.row_count());
        Self { column_count: self.row_count(), words: vec![0; word_count] }
    }

    /// Fills `columns`, which are zero, with the columns from word `first_word` of the rows on.
    fn transpose_words(&self, first_word: usize, columns: &mut [u64]) {
        let word_count = bitset::count_words(self.row_count());
        dispatch!(Level::best_or_portable(), _isa => {
            for (band, rows) in self.words.chunks(64 * self.word_count()).enumerate() {
                for (word, columns) in (first_word..).zip(columns.chunks_mut(64 * word_count)) {
                    let (mut tile, mut union) = ([0; 64], 0);
                    for (slot, row) in tile.iter_mut().zip(rows.chunks_exact(self.word_count())) {
                        *slot = row[word];
                        union |= row[word];
                    }
                    if union != 0 {
                        transpose_tile(&mut tile);
                        let columns = columns.chunks_exact_mut(word_count);
                        columns.zip(tile).for_each(|(column, value)| column[band] = value);
                    }
                }
            }
        });
    }

    /// Returns the fraction of the cells that are 1.
    pub fn compute_density(&self) -> f64 {
        let one_count = dispatch!(Level::best_or_portable(), _isa => bitset::count(&self.words));
        one_count as f64 / (self.row_count() * self.column_count).max(1) as f64
    }

    /// Returns whether `set` has a 1 in every row.
    pub fn is_testor(&self, set: &[u64]) -> bool {
        self.iter().all(|row| bitset::intersects(row, set))
    }

    /// Returns the columns of `set` that have a critical row: one that no other column covers.
    pub fn find_irredundant_columns(&self, set: &[u64]) -> Vec<u64> {
        let mut irredundant = bitset::empty(self.column_count);
        for row in self.iter().filter(|row| bitset::count_common(row, set) == 1) {
            bitset::union_with(&mut irredundant, row);
        }
        bitset::intersect_with(&mut irredundant, set);
        irredundant
    }

    /// Returns whether `set` is a testor from which no column can be dropped.
    pub fn is_typical(&self, set: &[u64]) -> bool {
        self.is_testor(set) && self.find_irredundant_columns(set) == set
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_transpositions_swap_rows_and_columns() {
        for (row_count, column_count) in [(0, 3), (3, 0), (70, 64), (130, 1100)] {
            let is_one = |row: usize, column: usize| (3 * row + 5 * column).is_multiple_of(7);
            let rows = (0..row_count).map(|r| (0..column_count).filter(move |&c| is_one(r, c)));
            let columns = (0..column_count).map(|c| (0..row_count).filter(move |&r| is_one(r, c)));
            let matrix = BitMatrix::from_rows(column_count, rows);
            let expected = BitMatrix::from_rows(row_count, columns);
            assert_eq!(matrix.transpose(), expected);
            assert_eq!(matrix.transpose_in_parallel(&Control::new(Some(2))), Ok(expected));
        }
    }
}
