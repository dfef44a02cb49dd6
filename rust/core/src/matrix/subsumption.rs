//! Finds the rows of a matrix that repeat or contain another row.
//!
//! ```text
//! sort the distinct rows by their number of ones: only a shorter row can be a subset
//! for growing batches of the shortest rows, so that a few short rows remove most of the others:
//!     split both sides by a column while that avoids many pairs
//!     transpose a block of one side, and test each row of the other side against all of it
//! ```
//!
//! A short row is a subset of a long one if the long row has all its ones, or equivalently if the
//! short row has all the long row's zeros. Whichever of ones and zeros are rarer end a test
//! sooner, so they serve as the *key bits* of a row. In both cases the question is which *indexed*
//! rows have every key bit of a *query* row.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::simd::Level;
use crate::{BitMatrix, Control, Error, Result, bitset, dispatch};

/// The number of words in one column of a transposed block.
const BLOCK_WORDS: usize = 16;
const BLOCK_ROWS: usize = 64 * BLOCK_WORDS;
/// The factor by which each batch of the shortest rows exceeds the previous one.
const BATCH_GROWTH: usize = 16;
/// Fewer indexed rows than this are not split, since the blocks would be half empty.
const MIN_SPLIT_ROWS: usize = 6 * BLOCK_ROWS;
/// The number of rows of each side from which a split column is chosen.
const SAMPLE_ROWS: usize = 64;
/// The number of sampled pairs that a split by a column must avoid.
const MIN_AVOIDED_PAIRS: u32 = (SAMPLE_ROWS * SAMPLE_ROWS / 8) as u32;
/// The largest number of pairs of rows that are tested without a transposition.
const MAX_DIRECT_PAIRS: usize = 2 * BLOCK_ROWS;
/// The number of queries between two checks of the stop flag.
const QUERIES_PER_STOP_CHECK: usize = 4096;
/// The number of columns that are intersected between two tests for an empty result.
const COLUMNS_PER_EMPTY_TEST: usize = 8;
/// The number of rows whose digests one task computes.
const DIGEST_TASK_ROWS: usize = 1 << 14;
/// The initial capacity of the set of rows that detects duplicates.
const MAX_RESERVED_ROWS: usize = 1 << 20;

#[derive(Debug, Clone, Copy, Default)]
struct Row {
    index: u32,
    key_count: u32,
    /// A copy that saves a narrow matrix most of its cache misses.
    first_word: u64,
}

/// What one pass over a row yields, so that sorting and deduplication need not read it again.
#[derive(Clone, Copy, Default)]
struct Digest {
    size: u32,
    hash: u32,
    first_word: u64,
}

/// Returns, for each row, whether it repeats an earlier row or contains another.
pub fn find_redundant_rows(
    level: Level,
    matrix: &BitMatrix,
    is_parallel: bool,
    control: &Control,
) -> Result<Vec<bool>> {
    // A failed allocation of the lists below would abort the process, so probe for their size.
    Vec::<[Row; 4]>::new().try_reserve_exact(matrix.row_count()).map_err(|_| Error::Memory)?;
    let is_redundant: Vec<_> = matrix.iter().map(|_| AtomicBool::new(false)).collect();
    let digests = compute_digests(level, matrix, is_parallel, control)?;
    let mut rows = sort_by_size(matrix, &digests, control)?;
    mark_duplicates(matrix, &rows, digests, &is_redundant, control)?;

    let all_columns = &bitset::full(matrix.column_count());
    let mean_size =
        |rows: &[Row]| rows.iter().map(|row| row.key_count as usize).sum::<usize>() / rows.len();
    let mut batch_size = BLOCK_ROWS;
    loop {
        rows.retain(|row| !is_redundant[row.index as usize].load(Relaxed));
        if rows.first().map(|row| row.key_count) == rows.last().map(|row| row.key_count) {
            return Ok(is_redundant.into_iter().map(AtomicBool::into_inner).collect());
        }
        let batch = &rows[..batch_size.min(rows.len())];
        let filter = SubsumptionFilter {
            level,
            matrix,
            all_columns,
            keys_are_zeros: mean_size(batch) + mean_size(&rows) > matrix.column_count(),
            is_redundant: &is_redundant,
            is_parallel,
            control,
        };
        filter.mark_supersets(batch, &rows)?;
        rows.drain(..batch.len());
        batch_size *= BATCH_GROWTH;
    }
}

/// Returns the digest of each row.
fn compute_digests(
    level: Level,
    matrix: &BitMatrix,
    is_parallel: bool,
    control: &Control,
) -> Result<Vec<Digest>> {
    let mut digests = vec![Digest::default(); matrix.row_count()];
    let task_rows = if is_parallel { DIGEST_TASK_ROWS } else { usize::MAX };
    control.for_each_in_pool(digests.chunks_mut(task_rows), |task, digests| {
        let rows = digests.iter_mut().zip(matrix.iter().skip(task * task_rows));
        dispatch!(level, _isa => for (digest, row) in rows.take_while(|_| !control.is_stopped()) {
            let (size, hash) = (bitset::count(row) as u32, FxBuildHasher.hash_one(row) as u32);
            *digest = Digest { size, hash, first_word: row[0] };
        });
        control.check()
    })?;
    Ok(digests)
}

/// Returns the rows with their ones as key bits, in a stable order of ascending size.
fn sort_by_size(matrix: &BitMatrix, digests: &[Digest], control: &Control) -> Result<Vec<Row>> {
    let mut offsets = vec![0; matrix.column_count() + 2];
    digests.iter().for_each(|digest| offsets[digest.size as usize + 1] += 1);
    (1..offsets.len()).for_each(|size| offsets[size] += offsets[size - 1]);
    let mut rows = vec![Row::default(); matrix.row_count()];
    for (index, &Digest { size, first_word, .. }) in (0..).zip(digests) {
        control.check()?;
        rows[offsets[size as usize]] = Row { index, key_count: size, first_word };
        offsets[size as usize] += 1;
    }
    Ok(rows)
}

/// Marks each of `rows` that equals an earlier one. `rows` are sorted by key count.
fn mark_duplicates(
    matrix: &BitMatrix,
    rows: &[Row],
    digests: Vec<Digest>,
    is_redundant: &[AtomicBool],
    control: &Control,
) -> Result<()> {
    let mut seen = HashTable::new();
    // The table reads both ends of a hash.
    let get_hash = |&index: &u32| u64::from(digests[index as usize].hash) * (1 << 32 | 1);
    for rows in rows.chunk_by(|a, b| a.key_count == b.key_count).filter(|rows| rows.len() > 1) {
        seen.clear();
        seen.reserve(rows.len().min(MAX_RESERVED_ROWS), get_hash);
        for &Row { index, .. } in rows {
            control.check()?;
            seen.try_reserve(1, get_hash).map_err(|_| Error::Memory)?;
            let is_equal = |&other: &u32| matrix.row(other as usize) == matrix.row(index as usize);
            let first = *seen.entry(get_hash(&index), is_equal, get_hash).or_insert(index).get();
            is_redundant[index as usize].store(first != index, Relaxed);
        }
    }
    Ok(())
}

/// Marks the longer row of each pair in which an indexed row has a query's key bits, and more.
struct SubsumptionFilter<'a> {
    level: Level,
    matrix: &'a BitMatrix,
    all_columns: &'a [u64],
    keys_are_zeros: bool,
    is_redundant: &'a [AtomicBool],
    is_parallel: bool,
    control: &'a Control,
}

impl SubsumptionFilter<'_> {
    /// Marks each of `rows` that contains one of `short_rows`. Both ascend in size.
    fn mark_supersets(&self, short_rows: &[Row], rows: &[Row]) -> Result<()> {
        if !self.keys_are_zeros {
            return self.filter(rows.to_vec(), short_rows.to_vec());
        }
        let column_count = self.matrix.column_count() as u32;
        let count_zeros = |row: &Row| Row { key_count: column_count - row.key_count, ..*row };
        let complement = |rows: &[Row]| rows.iter().rev().map(count_zeros).collect();
        self.filter(complement(short_rows), complement(rows))
    }

    /// Returns the words of the key bits of `row`.
    #[inline(always)]
    fn iter_keys(&self, row: Row) -> impl Iterator<Item = u64> {
        let flip = if self.keys_are_zeros { u64::MAX } else { 0 };
        self.all_columns.iter().enumerate().map(move |(i, all)| self.get_word(row, i) ^ flip & all)
    }

    #[inline(always)]
    fn get_word(&self, row: Row, word: usize) -> u64 {
        if word == 0 {
            row.first_word
        } else {
            self.matrix.as_words()[row.index as usize * self.all_columns.len() + word]
        }
    }

    /// Returns whether `row` has not been marked redundant so far.
    #[inline(always)]
    fn is_kept(&self, row: &Row) -> bool {
        !self.is_redundant[row.index as usize].load(Relaxed)
    }

    #[inline(always)]
    fn mark_redundant(&self, row: Row) {
        self.is_redundant[row.index as usize].store(true, Relaxed);
    }

    /// Returns, for each column, the `rows` that have a key bit in it, padded to `height` rows.
    fn transpose_keys(&self, rows: impl Iterator<Item = Row>, height: usize) -> BitMatrix {
        let mut words = Vec::with_capacity(height * self.all_columns.len());
        rows.for_each(|row| words.extend(self.iter_keys(row)));
        words.resize(height * self.all_columns.len(), 0);
        BitMatrix::from_words(self.matrix.column_count(), words).transpose()
    }

    /// Both lists ascend in key count.
    fn filter(&self, mut indexed: Vec<Row>, mut queries: Vec<Row>) -> Result<()> {
        self.control.check()?;
        let max_key_count = indexed.last().map_or(0, |row| row.key_count);
        queries.retain(|row| row.key_count < max_key_count && self.is_kept(row));
        let min_key_count = queries.first().map_or(u32::MAX, |row| row.key_count);
        indexed.retain(|row| row.key_count > min_key_count && self.is_kept(row));

        if indexed.len() < MIN_SPLIT_ROWS || queries.len() < SAMPLE_ROWS {
            return indexed
                .rchunks(BLOCK_ROWS)
                .try_for_each(|rows| self.filter_block(rows, &queries));
        }
        let (first, second, second_queries);
        if let Some(column) = self.select_split_column(&indexed, &queries) {
            let has_key = |row: &Row| {
                (self.get_word(*row, column / 64) >> (column % 64) & 1 == 1) != self.keys_are_zeros
            };
            (first, second) = indexed.into_iter().partition(has_key);
            second_queries = queries.iter().copied().filter(|row| !has_key(row)).collect();
        } else {
            first =
                indexed.split_off(indexed.len() - (indexed.len() / 2).next_multiple_of(BLOCK_ROWS));
            (second, second_queries) = (indexed, queries.clone());
        }
        let (first, second) =
            (|| self.filter(first, queries), || self.filter(second, second_queries));
        if !self.is_parallel {
            return first().and_then(|()| second());
        }
        let (first, second) = rayon::join(first, second);
        first.and(second)
    }

    /// Returns the column that most sampled queries have and most sampled indexed rows lack.
    fn select_split_column(&self, indexed: &[Row], queries: &[Row]) -> Option<usize> {
        let sample = |rows: &[Row]| {
            self.transpose_keys(
                (0..SAMPLE_ROWS).map(|i| rows[i * rows.len() / SAMPLE_ROWS]),
                SAMPLE_ROWS,
            )
        };
        let (indexed, queries) = (sample(indexed), sample(queries));
        let columns = indexed.as_words().iter().zip(queries.as_words());
        let avoided =
            columns.map(|(indexed, queries)| indexed.count_zeros() * queries.count_ones());
        let (column, avoided_pairs) = avoided.enumerate().max_by_key(|&(_, pairs)| pairs)?;
        (avoided_pairs > MIN_AVOIDED_PAIRS).then_some(column)
    }

    /// Tests which rows of `block` have every key bit of a query, and marks the supersets.
    fn filter_block(&self, block: &[Row], queries: &[Row]) -> Result<()> {
        let max_key_count = block[block.len() - 1].key_count;
        let queries = &queries[..queries.partition_point(|row| row.key_count < max_key_count)];
        if block.len() * queries.len() <= MAX_DIRECT_PAIRS {
            self.filter_pairs(block, queries);
            return self.control.check();
        }
        let transposed = self.transpose_keys(block.iter().copied(), BLOCK_ROWS);
        let columns: Vec<_> =
            transposed.as_words().as_chunks().0.iter().copied().map(BlockColumn).collect();
        // The rows of the block from `start` on have more key bits than the query.
        let (mut candidates, mut start) = ([0; BLOCK_WORDS], 0);
        bitset::fill_prefix(&mut candidates, block.len());
        for queries in queries.chunks(QUERIES_PER_STOP_CHECK) {
            self.control.check()?;
            dispatch!(self.level, _isa => for &query in queries {
                while block[start].key_count <= query.key_count {
                    bitset::remove(&mut candidates, start);
                    start += 1;
                }
                if !self.is_kept(&query) {
                    continue;
                }
                let keys = self.iter_keys(query);
                let Some(hits) = intersect_columns(&columns, candidates, keys) else { continue };
                if self.keys_are_zeros {
                    self.mark_redundant(query);
                    continue;
                }
                bitset::subtract(&mut candidates, &hits);
                bitset::iter_set_bits(&hits).for_each(|i| self.mark_redundant(block[i]));
            });
        }
        Ok(())
    }

    /// Tests each pair directly, for too few rows to amortize a transposition.
    fn filter_pairs(&self, block: &[Row], queries: &[Row]) {
        for &query in queries {
            for &row in block.iter().rev().take_while(|row| row.key_count > query.key_count) {
                if self
                    .iter_keys(query)
                    .zip(self.iter_keys(row))
                    .all(|(query, row)| query & !row == 0)
                {
                    self.mark_redundant(if self.keys_are_zeros { query } else { row });
                }
            }
        }
    }
}

/// The rows of a block that have a key bit in one column.
#[repr(align(64))]
struct BlockColumn([u64; BLOCK_WORDS]);

/// Returns those of `rows` that are in the column of each of `keys`, if there are any.
#[inline(always)]
fn intersect_columns(
    columns: &[BlockColumn],
    mut rows: [u64; BLOCK_WORDS],
    keys: impl Iterator<Item = u64>,
) -> Option<[u64; BLOCK_WORDS]> {
    for (word, mut keys) in keys.enumerate() {
        while keys != 0 {
            // A branch costs more than a few intersections, so the last key pads the round.
            let last_key = 1 << keys.ilog2();
            for _ in 0..COLUMNS_PER_EMPTY_TEST {
                let column = &columns[64 * word + (keys | last_key).trailing_zeros() as usize].0;
                rows = std::array::from_fn(
                    #[inline(always)]
                    |i| rows[i] & column[i],
                );
                keys &= keys.wrapping_sub(1);
            }
            if rows.iter().fold(0, |any, word| any | word) == 0 {
                return None;
            }
        }
    }
    (rows != [0; BLOCK_WORDS]).then_some(rows)
}
