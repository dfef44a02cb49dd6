//! The choice of the row to branch on, and of the order of its columns.

use super::row_lists::{RowChunk, RowLists};
use super::{Target, tuning};
use crate::bitset;
use crate::simd::{Isa, LANES, Lanes};
use crate::width::Width;

/// Returns the number of candidates in each row of `chunk`.
#[inline(always)]
pub fn count_row_candidates<I: Isa>(
    isa: I,
    lists: &RowLists,
    chunk: usize,
    candidates: &[u64],
) -> I::Lanes {
    let mut counts = isa.splat(0);
    for (word, &candidates) in candidates.iter().enumerate() {
        counts = counts + (isa.load(lists.chunk(word, chunk)) & isa.splat(candidates)).count_ones();
    }
    counts
}

/// Returns the candidates of the first uncovered row that has the fewest.
///
/// For rows of several words, it also removes the candidates that cover only rows which every
/// candidate covers. They can have no critical row, and without them the rows may fit fewer words.
#[inline(always)]
pub(super) fn select_branch_row<I: Isa, W: Width>(
    Target { isa, width }: Target<I, W>,
    lists: &RowLists,
    candidates: &mut [u64],
) -> W::PerWord<u64> {
    let candidate_count = isa.splat(bitset::count(candidates) as u64);
    let (mut min_keys, mut useful) = (isa.splat(i64::MAX as u64), width.fill(isa.splat(0)));
    let mut indices = isa.load(&std::array::from_fn(|lane| lane as u64));
    for chunk in lists.uncovered_chunks() {
        let counts = count_row_candidates(isa, lists, chunk, candidates);
        let keys = counts << 32 | indices;
        min_keys = keys.blend(keys.less_than(min_keys), min_keys);
        indices = indices + isa.splat(LANES as u64);
        if width.word_count() > 1 {
            union_rows(isa, &mut useful, lists, chunk, counts.less_than(candidate_count));
        }
    }
    let index = min_keys.to_array().into_iter().fold(u64::MAX, u64::min) as u32 as usize;
    let mut row = width.fill(0);
    for word in 0..width.word_count() {
        if width.word_count() > 1 {
            candidates[word] &= useful[word].reduce_or();
        }
        row[word] = candidates[word] & lists.chunk(word, index / LANES)[index % LANES];
    }
    row
}

/// Returns the columns that are the only candidate of an uncovered row.
///
/// If every row had two candidates before `removed_columns` were removed, only the rows that
/// contain one of those need to be checked. An empty `removed_columns` checks all rows.
#[inline(always)]
pub(super) fn find_unit_columns<I: Isa, W: Width>(
    Target { isa, width }: Target<I, W>,
    lists: &RowLists,
    candidates: &[u64],
    removed_columns: &[usize],
) -> W::PerWord<u64> {
    let mut unions = width.fill(isa.splat(0));
    for chunk in lists.uncovered_chunks() {
        if width.word_count() > 2 && (1..=2).contains(&removed_columns.len()) {
            let mut removed = isa.splat(0);
            for &column in removed_columns {
                let rows = isa.load(lists.chunk(column / 64, chunk));
                removed = removed | rows & isa.splat(1 << (column % 64));
            }
            if removed.is_zero() {
                continue;
            }
        }
        let is_unit = count_row_candidates(isa, lists, chunk, candidates).less_than(isa.splat(2));
        union_rows(isa, &mut unions, lists, chunk, is_unit);
    }
    let mut columns = width.copy(candidates);
    for (columns, union) in columns.iter_mut().zip(&*unions) {
        *columns &= union.reduce_or();
    }
    columns
}

/// Adds the rows of `chunk` for which `mask` is true to `unions`, lane by lane.
#[inline(always)]
fn union_rows<I: Isa>(
    isa: I,
    unions: &mut [I::Lanes],
    lists: &RowLists,
    chunk: usize,
    mask: <I::Lanes as Lanes>::Mask,
) {
    for (word, union) in unions.iter_mut().enumerate() {
        *union = (*union | isa.load(lists.chunk(word, chunk))).blend(mask, *union);
    }
}

/// Iterates over the numbers of subsets of `column_count` columns that have 1, 2, 3... members.
#[inline(always)]
pub fn iter_subset_counts(column_count: usize) -> impl Iterator<Item = f64> {
    (0..column_count).scan(1.0, move |count, size| {
        *count *= (column_count - size) as f64 / (size + 1) as f64;
        Some(*count)
    })
}

/// Returns whether a node has so many uncovered rows that ordering its children repays its cost.
#[inline(always)]
pub fn is_worth_ordering(row_count: usize, child_count: usize) -> bool {
    row_count >= LANES + tuning::MIN_ROWS_PER_ORDERED_CHILD * child_count
}

/// Returns the columns of `row` by decreasing number of uncovered rows per unit of cost.
#[inline(always)]
pub fn order_by_coverage(
    isa: impl Isa,
    lists: &RowLists,
    row: &[u64],
    costs: Option<&[f64]>,
) -> Vec<usize> {
    order_by_score(
        row,
        #[inline(always)]
        |column| {
            let coverage =
                count_covered(isa, lists.plane(column / 64), lists.uncovered_row_count(), column);
            coverage as f64 / costs.map_or(1.0, |costs| costs[column])
        },
    )
}

/// Returns how many of the first `row_count` rows of its `plane` contain `column`.
#[inline(always)]
pub fn count_covered(isa: impl Isa, plane: &[RowChunk], row_count: usize, column: usize) -> usize {
    let (bit, mut coverage) = (isa.splat(1 << (column % 64)), row_count);
    for chunk in &plane[..row_count.div_ceil(LANES)] {
        coverage -= (isa.load(&chunk.0) & bit).zero_bitmask().count_ones() as usize;
    }
    coverage
}

/// Returns the columns of `row` by decreasing score.
#[inline(always)]
pub fn order_by_score(row: &[u64], mut get_score: impl FnMut(usize) -> f64) -> Vec<usize> {
    let mut scores = Vec::with_capacity(bitset::count(row));
    for column in bitset::iter_set_bits(row) {
        scores.push((get_score(column), column));
    }
    scores.sort_by(|a, b| b.0.total_cmp(&a.0));
    scores.into_iter().map(|(_, column)| column).collect()
}
