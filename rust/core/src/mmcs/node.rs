//! The state of a slice, and the choice of what to do at each node.

use super::batch::{self, BatchWorkspace};
use super::cost_bound::{Allowance, CostBound};
use super::lookahead::Children;
use super::output_buffer::OutputBuffer;
use super::row_lists::RowLists;
use super::truth_table::{self, TruthTableSolver};
use super::{Subproblem, Target, heuristics, tuning};
use crate::bitset;
use crate::simd::{Isa, Lanes};
use crate::width::{Width, with_width};

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub selected: &'a [u64],
    pub candidates: &'a [u64],
    /// The number of further columns that a testor may contain.
    pub remaining_size: usize,
}

/// The state of one slice. In each method, `levels[0]` contains the rows of the current node, and
/// the other levels are free.
pub struct MmcsSearch<'a> {
    pub output: OutputBuffer<'a>,
    pub truth_table: &'a mut TruthTableSolver,
    pub batch: &'a mut BatchWorkspace,
    /// Present if size or cost is bounded.
    pub cost_bound: Option<CostBound<'a>>,
    pub has_max_cost: bool,
    pub requires_minimality: bool,
    pub work_budget: u64,
    /// The work so far, without that of the sink.
    pub search_work: u64,
    pub work_per_testor: u64,
    /// The work of starting a deferred subproblem.
    pub start_work: u64,
    pub node_count: u64,
    pub depth: usize,
    pub deferred: Vec<Subproblem>,
    /// The length of `deferred` at which the splitting of a chain ends, or 0 before it begins.
    pub split_limit: usize,
}

impl MmcsSearch<'_> {
    /// Returns the work units of the search so far, including those of its output.
    #[inline(always)]
    pub fn total_work(&self) -> u64 {
        self.search_work + self.output.testor_count * self.work_per_testor
    }

    /// Visits a node whose candidates may still complete a testor or violate minimality.
    #[inline(always)]
    pub(super) fn visit_unfiltered<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        levels: &mut [RowLists],
        node: Node,
    ) {
        target.isa.run(
            #[inline(always)]
            move || {
                self.node_count += 1;
                let selected = &node.selected[..target.word_count()];
                if levels[0].uncovered_row_count() == 0 {
                    return self.output.put_testor(selected);
                }
                if node.remaining_size == 0 {
                    return;
                }
                let mut own_lane = Children::from_node(target, node.candidates);
                own_lane.filter_candidates::<false>(target, &levels[0], node.remaining_size == 1);
                self.output_completions(target, selected, &own_lane);
                let candidates = own_lane.get_candidates(target, 0);
                if !bitset::is_empty(&candidates) {
                    self.visit(target, levels, Node { candidates: &candidates, ..node });
                }
            },
        );
    }

    /// Visits a node that has uncovered rows, and no candidate that completes a testor or violates
    /// minimality.
    #[inline(always)]
    pub(super) fn visit<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        levels: &mut [RowLists],
        node: Node,
    ) {
        let (isa, word_count) = (target.isa, target.word_count());
        isa.run(
            #[inline(always)]
            move || {
                let chunk_count = levels[0].chunk_count() * word_count;
                let is_cached = chunk_count <= tuning::MAX_CACHED_CHUNKS;
                let chunk_work =
                    if is_cached { tuning::CHUNK_WORK } else { tuning::UNCACHED_CHUNK_WORK };
                self.search_work += tuning::NODE_WORK + chunk_work * chunk_count as u64;
                self.output.flush_if_full(isa, word_count);
                let selected = &node.selected[..target.word_count()];
                let mut candidates = target.width.copy(node.candidates);
                let mut allowance = Allowance::from_size(node.remaining_size);
                if self.has_max_cost {
                    allowance = self.prune_by_budget(isa, selected, &mut candidates, allowance);
                }
                let remaining_size = allowance.size;
                let node = Node { selected, candidates: &candidates, remaining_size };
                if remaining_size < 2 || self.solve_if_small(isa, &levels[0], node) {
                    return;
                }
                if self.is_too_deep(levels.len(), chunk_count) {
                    // Many consecutive nodes can be too deep, so this counts against the budget.
                    self.search_work += tuning::DEFERRAL_WORK + self.start_work;
                    return self.defer_subtree(isa, selected, &candidates, 1.0);
                }
                let row = self.prune_and_select_row(target, &levels[0], &mut candidates, allowance);
                let node = Node { selected, candidates: &candidates, remaining_size };
                self.depth += 1;
                match bitset::count(&row) {
                    0 => {}
                    1 => self.propagate_unit_rows(target, levels, node, &[], true),
                    _ if self.should_compact(&candidates) => {
                        self.visit_compacted(isa, levels, node)
                    }
                    _ => self.branch::<true, I, W>(target, levels, node, row),
                }
                self.depth -= 1;
            },
        );
    }

    /// Returns whether the stack or the row lists would exceed their bounds below this node.
    #[inline(always)]
    fn is_too_deep(&self, free_level_count: usize, chunk_count: usize) -> bool {
        let used_level_count = tuning::MAX_DEPTH - free_level_count;
        self.depth == tuning::MAX_DEPTH - 1
            || used_level_count.saturating_sub(tuning::UNBOUNDED_LEVELS) * chunk_count
                > tuning::MAX_LEVEL_CHUNKS
    }

    /// Removes the candidates that the lower bound excludes, and returns the row to branch on.
    #[inline(always)]
    fn prune_and_select_row<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        lists: &RowLists,
        candidates: &mut [u64],
        allowance: Allowance,
    ) -> W::PerWord<u64> {
        let row = heuristics::select_branch_row(target, lists, candidates);
        if let (Some(bound), min_row_size @ 2..) = (&mut self.cost_bound, bitset::count(&row)) {
            let candidate_count = bitset::count(candidates);
            self.search_work += bound.prune_by_bound(lists, candidates, min_row_size, allowance);
            if bitset::count(candidates) < candidate_count {
                return heuristics::select_branch_row(target, lists, candidates);
            }
        }
        row
    }

    /// Applies [`CostBound::prune_by_budget`] with the sink's current maximum cost.
    #[inline(never)]
    pub(super) fn prune_by_budget(
        &mut self,
        isa: impl Isa,
        selected: &[u64],
        candidates: &mut [u64],
        allowance: Allowance,
    ) -> Allowance {
        self.output.flush(isa, selected.len());
        let max_cost = self.output.sink.as_ref().map_or(u128::MAX, |sink| sink.max_cost());
        let size = self.output.storage.column_maps.count_selected() + bitset::count(selected);
        let bound = self.cost_bound.as_ref().expect("a maximum cost requires column costs");
        let Some(budget) = max_cost.checked_sub(bound.sum_costs(selected, size)) else {
            return Allowance::from_size(0);
        };
        bound.prune_by_budget(candidates, allowance.size, budget)
    }

    /// Solves a node with a specialized solver, and returns whether one applied.
    #[inline(always)]
    fn solve_if_small(&mut self, isa: impl Isa, lists: &RowLists, node: Node) -> bool {
        // The lookahead alone solves a node whose children are leaves.
        if node.remaining_size == 2 {
            return false;
        }
        let (candidate_count, row_count) =
            (bitset::count(node.candidates), lists.uncovered_row_count());
        let is_small = node.candidates.len() == 1
            && truth_table::should_use_truth_table(candidate_count, row_count, node.remaining_size);
        let prefers_table = is_small && candidate_count <= tuning::TRUTH_TABLE_PREFERRED_CANDIDATES;
        if !prefers_table
            && !self.may_prune_by_bound(node.remaining_size, row_count)
            && batch::should_search_in_batches(isa, lists, node, self.work_budget)
        {
            self.search_in_batches(isa, lists, node);
            return true;
        }
        if is_small {
            self.solve_by_truth_table(isa, lists, node);
        }
        is_small
    }

    /// Returns whether a bound on size or cost may prune much of a subtree. The batch search applies
    /// only `remaining_size`, which is a weak bound if costs differ.
    #[inline(always)]
    fn may_prune_by_bound(&self, remaining_size: usize, row_count: usize) -> bool {
        self.cost_bound.as_ref().is_some_and(|bound| {
            !bound.has_equal_costs()
                || remaining_size > tuning::BATCH_BOUNDED_MAX_SIZE
                    && (self.has_max_cost || remaining_size < row_count)
        })
    }

    /// Returns whether renumbering `candidates` would save at least a third of the words.
    #[inline(always)]
    fn should_compact(&self, candidates: &[u64]) -> bool {
        3 * bitset::count_words(bitset::count(candidates)) <= 2 * candidates.len()
            && self.cost_bound.as_ref().is_none_or(CostBound::has_equal_costs)
    }

    /// Renumbers the candidates from 0, and visits the node at the resulting row width.
    #[inline(always)]
    fn visit_compacted(&mut self, isa: impl Isa, levels: &mut [RowLists], node: Node) {
        let (lists, free_levels) = levels.split_first_mut().expect("a level is free");
        self.search_work +=
            tuning::NODE_WORK + (4 * lists.chunk_count() * node.candidates.len()) as u64;
        free_levels[0].compact_columns(isa, lists, self.output.push_column_map(isa, node));
        let candidate_count = bitset::count(node.candidates);
        with_width!(bitset::count_words(candidate_count), width => {
            let (selected, mut candidates) = (width.fill(0), width.fill(0));
            bitset::fill_prefix(&mut candidates, candidate_count);
            let node = Node { selected: &selected, candidates: &candidates, ..node };
            self.visit(Target { isa, width }, free_levels, node);
        });
        self.output.pop_column_map(isa, candidate_count);
    }

    /// Outputs the testors that the completing columns of `children` form.
    #[inline(always)]
    pub(super) fn output_completions<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        selected: &[u64],
        children: &Children<I, W>,
    ) {
        if target.word_count() <= 2
            || self.is_small_output(children.count_completions(target).reduce_sum())
        {
            self.output.put_completions(target, selected, children);
        } else {
            self.defer_completions(target, selected, children);
        }
    }

    /// Outputs `selected` with each of the `count` columns of `completing`.
    #[inline(always)]
    pub(super) fn output_bundle(
        &mut self,
        isa: impl Isa,
        selected: &[u64],
        completing: &[u64],
        count: u64,
    ) {
        if self.is_small_output(count) {
            self.output.put_bundle(selected, completing, count);
            self.output.flush_if_full(isa, selected.len());
        } else {
            self.defer_bundle(isa, selected, completing);
        }
    }

    /// Returns whether `testor_count` testors may be output at once. With tens of thousands of
    /// columns they can take gigabytes, and are then deferred instead.
    #[inline(always)]
    fn is_small_output(&self, testor_count: u64) -> bool {
        testor_count * self.work_per_testor < tuning::MAX_OUTPUT_WORK
    }
}
