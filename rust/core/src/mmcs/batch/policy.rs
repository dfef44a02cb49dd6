//! The choice of the nodes whose subtrees are searched in batches.

use super::{MAX_CANDIDATES, MAX_UNCOVERED_ROWS};
use crate::bitset;
use crate::mmcs::heuristics::{count_row_candidates, iter_subset_counts};
use crate::mmcs::node::Node;
use crate::mmcs::row_lists::RowLists;
use crate::mmcs::tuning;
use crate::simd::{Isa, LANES, Lanes};

/// Returns whether the batch search is estimated to be the fastest for `node`.
///
/// Branching once more would leave each child fewer rows and candidates, but each would need its
/// own tables and leave lanes empty. That pays for a large subtree, and sooner if it has many rows.
/// A subtree that would overrun `work_budget` is rejected too, since it would defer many nodes.
#[inline(always)]
pub fn should_search_in_batches(
    isa: impl Isa,
    lists: &RowLists,
    node: Node,
    work_budget: u64,
) -> bool {
    let (row_count, candidate_count) =
        (lists.uncovered_row_count(), bitset::count(node.candidates));
    if row_count > MAX_UNCOVERED_ROWS || candidate_count > MAX_CANDIDATES {
        return false;
    }
    let row_size = compute_mean_row_size(isa, lists, node.candidates);
    let is_near_truth_table = row_count > tuning::BATCH_TALL_ROWS
        && candidate_count <= tuning::BATCH_TALL_MAX_CANDIDATES
        && row_size < tuning::BATCH_TALL_MAX_DENSITY * candidate_count as f64;
    if is_near_truth_table || row_size < tuning::BATCH_MIN_ROW_SIZE {
        return false;
    }
    let batch_cost = tuning::BATCH_FIXED_CHUNKS
        + lists.chunk_count()
        + tuning::BATCH_UNCOVERED_WEIGHT * lists.uncovered_chunks().len();
    let subset_count =
        estimate_subset_count(candidate_count, row_count, row_size, node.remaining_size);
    let cost = subset_count.sqrt() * batch_cost as f64;
    let work = cost * row_size * candidate_count as f64 * tuning::BATCH_WORK_PER_COST;
    cost < tuning::BATCH_MAX_COST && work < work_budget as f64 * tuning::BATCH_OVERRUN_FACTOR as f64
}

/// Returns the mean number of `candidates` in an uncovered row.
#[inline(always)]
fn compute_mean_row_size(isa: impl Isa, lists: &RowLists, candidates: &[u64]) -> f64 {
    let (row_count, mut counts) = (lists.uncovered_row_count(), isa.splat(0));
    for chunk in lists.uncovered_chunks() {
        counts = counts + count_row_candidates(isa, lists, chunk, candidates);
    }
    let padding_ones = (row_count.next_multiple_of(LANES) - row_count) * bitset::count(candidates);
    (counts.reduce_sum() - padding_ones as u64) as f64 / row_count as f64
}

/// Returns the number of subsets of the candidates that have the size of the deepest nodes, if the
/// rows are random. The number of nodes below a child is roughly its square root.
#[inline(always)]
fn estimate_subset_count(
    candidate_count: usize,
    row_count: usize,
    row_size: f64,
    max_size: usize,
) -> f64 {
    let uncovered_fraction = 1.0 - row_size / candidate_count as f64;
    let select_column = |row_count: &f64| Some((row_count - 1.0) * uncovered_fraction);
    let row_counts = std::iter::successors(Some(row_count as f64), select_column);
    let levels =
        row_counts.take_while(|&count| count > 1.0).zip(iter_subset_counts(candidate_count));
    let max_depth = candidate_count.div_ceil(2).min(max_size - 1);
    levels.take(max_depth).last().map_or(1.0, |(_, subset_count)| subset_count)
}
