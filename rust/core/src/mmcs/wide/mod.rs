//! The search of a dense matrix with hundreds of columns or more.
//!
//! Such a matrix has a shallow tree, and a column leaves few rows uncovered. So a child filters
//! only row indices ([`index_lists`]), and intersects only the rows that remain, 512 columns at a
//! time. A subtree that is deep or has few candidates continues in the general search.

mod index_lists;
mod node;

pub use self::index_lists::BlockMatrix;
use self::index_lists::IndexLists;
use self::node::{WideNode, as_words, to_vectors};
use super::cost_bound::Allowance;
use super::node::{MmcsSearch, Node};
use super::row_lists::RowLists;
use super::split::{RemainingChildren, WorkDistribution};
use super::{Target, batch, heuristics, tuning};
use crate::simd::{Isa, LANES};
use crate::width::{Width, with_width};
use crate::{BitMatrix, bitset};

/// Returns whether the wide search is estimated to be faster than the general one for `matrix`.
/// `is_bounded` is whether size or cost is bounded.
pub fn should_search_wide(matrix: &BitMatrix, is_bounded: bool) -> bool {
    let (row_count, column_count) = (matrix.row_count(), matrix.column_count());
    let is_large = column_count >= tuning::WIDE_MIN_COLUMNS && row_count >= tuning::WIDE_MIN_ROWS
        || column_count >= tuning::WIDE_MIN_BOUNDED_COLUMNS && is_bounded;
    is_large && matrix.compute_density() > tuning::WIDE_MIN_DENSITY
}

/// Returns whether the wide search applies to a node with the `selected` columns.
pub fn is_shallow(selected: &[u64]) -> bool {
    bitset::count(selected) < tuning::WIDE_MAX_SELECTED
}

/// The index lists of each depth.
pub type WideWorkspace = [IndexLists; tuning::WIDE_MAX_SELECTED + 2];

/// What all nodes of a slice share.
pub struct WideContext<'a> {
    matrix: &'a BlockMatrix,
    /// The free levels of the general search.
    row_levels: &'a mut [RowLists],
    /// The selected columns of the current node.
    selected: Vec<u64>,
}

impl<'a> WideContext<'a> {
    pub fn new(matrix: &'a BlockMatrix, row_levels: &'a mut [RowLists], selected: &[u64]) -> Self {
        Self { matrix, row_levels, selected: selected.to_vec() }
    }
}

/// The width of each `Target` here is the number of blocks, and `levels[0]` has the current rows.
impl MmcsSearch<'_> {
    /// Searches the subtree of `root`, or only its children for `branch_columns`.
    #[inline(never)]
    pub(super) fn search_wide(
        &mut self,
        isa: impl Isa,
        context: &mut WideContext,
        levels: &mut WideWorkspace,
        root: Node,
        branch_columns: Option<&[u64]>,
    ) {
        levels[0].reset(context.matrix);
        for column in bitset::iter_set_bits(root.selected) {
            let [lists, child_lists, ..] = levels;
            child_lists.filter_uncovered(isa, context.matrix, lists, column);
            child_lists.filter_critical(isa, lists, column);
            levels.swap(0, 1);
        }
        if levels[0].critical.iter().any(|list| list.row_count == 0) {
            return;
        }
        self.node_count += 1;
        if levels[0].uncovered.row_count == 0 {
            return self.output.put_testor(root.selected);
        }
        let mut remaining_size = root.remaining_size;
        self.apply_max_cost(isa, root.selected, &mut remaining_size);
        with_width!(root.selected.len().div_ceil(LANES), width => isa.run(#[inline(always)] || {
            let target = Target { isa, width };
            let mut node = WideNode::new(width, root.candidates, remaining_size);
            if remaining_size > 0
                && self.find_completing(target, context.matrix, &levels[0], &mut node)
                && self.remove_violating(target, context, &levels[0], &mut node)
            {
                self.visit_wide(target, context, levels, node, branch_columns);
            }
        }));
    }

    /// Lowers `remaining_size` to what the sink's current maximum cost allows, and returns whether
    /// two more columns may be selected.
    #[inline(always)]
    fn apply_max_cost(
        &mut self,
        isa: impl Isa,
        selected: &[u64],
        remaining_size: &mut usize,
    ) -> bool {
        if self.has_max_cost {
            let allowance = Allowance::from_size(*remaining_size);
            *remaining_size = self.prune_by_budget(isa, selected, &mut [], allowance).size;
        }
        *remaining_size >= 2
    }

    /// Visits a node that has no candidate that completes a testor or violates minimality. Its
    /// children are `branch_columns`, and by default the candidates of the shortest uncovered row.
    #[inline(always)]
    fn visit_wide<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        context: &mut WideContext,
        levels: &mut [IndexLists],
        node: WideNode<W>,
        branch_columns: Option<&[u64]>,
    ) {
        target.isa.run(
            #[inline(always)]
            move || {
                let (matrix, word_count) = (context.matrix, context.selected.len());
                let (lists, candidates) = (&mut levels[0], as_words(&node.candidates, word_count));
                let WideNode { remaining_size, .. } = node;
                if branch_columns.is_none()
                    && should_use_general_search(lists, candidates, remaining_size)
                {
                    lists.copy_rows(matrix, word_count, &mut context.row_levels[0]);
                    let target = Target { isa: target.isa, width: word_count };
                    let node = Node { selected: &context.selected, candidates, remaining_size };
                    return self.visit(target, context.row_levels, node);
                }
                self.search_work +=
                    tuning::NODE_WORK + (lists.uncovered.row_count * word_count) as u64;
                let mut row = match branch_columns {
                    Some(columns) => to_vectors(target.width, columns),
                    None => lists.find_shortest_row(target.width, matrix, &node.candidates),
                };
                bitset::intersect_with(bytemuck::cast_slice_mut(&mut row), candidates);
                let row = as_words(&row, word_count);
                let columns =
                    self.order_wide_children(target.isa, matrix, lists, row, remaining_size);
                self.branch_wide(target, context, levels, node, &columns, branch_columns.is_none());
            },
        );
    }

    /// Returns the columns of `row`. At a large node, those of the greatest coverage are first,
    /// which makes the tree smaller and finds small testors sooner.
    #[inline(always)]
    fn order_wide_children(
        &mut self,
        isa: impl Isa,
        matrix: &BlockMatrix,
        lists: &mut IndexLists,
        row: &[u64],
        remaining_size: usize,
    ) -> Vec<usize> {
        let (row_count, child_count) = (lists.uncovered.row_count, bitset::count(row));
        let is_large = heuristics::is_worth_ordering(row_count, child_count);
        if remaining_size <= 2 || !is_large && self.cost_bound.is_none() {
            let mut columns = Vec::with_capacity(child_count);
            bitset::iter_set_bits(row).for_each(|column| columns.push(column));
            return columns;
        }
        self.search_work += (child_count * lists.chunk_count()) as u64;
        heuristics::order_by_score(
            row,
            #[inline(always)]
            |column| {
                let plane = lists.load_plane(matrix, column / 64);
                heuristics::count_covered(isa, plane, row_count, column) as f64
            },
        )
    }

    /// Visits a child for each of `columns`, which are a whole row or a part of one. A child does
    /// not have the columns of the children before it as candidates.
    #[inline(always)]
    fn branch_wide<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        context: &mut WideContext,
        levels: &mut [IndexLists],
        mut node: WideNode<W>,
        columns: &[usize],
        is_whole_row: bool,
    ) {
        let (isa, word_count, work_at_entry) =
            (target.isa, context.selected.len(), self.total_work());
        let candidate_count = bitset::count(as_words(&node.candidates, word_count));
        let distribution = WorkDistribution { child_count: columns.len(), candidate_count };
        let mut child = WideNode::new(target.width, &[], 0);
        for (rank, &column) in columns.iter().enumerate() {
            if rank > 0 && self.should_defer(work_at_entry) {
                let spent_work = self.total_work() - work_at_entry;
                let rest = RemainingChildren::new(&columns[rank..], is_whole_row, spent_work, rank);
                let candidates = as_words(&node.candidates, word_count);
                let node = Node { selected: &context.selected, candidates, remaining_size: 0 };
                return self.defer_child_ranges(isa, node, rest, &distribution);
            }
            let (first_deferred, testor_count) = (self.deferred.len(), self.output.testor_count);
            bitset::remove(bytemuck::cast_slice_mut(&mut node.candidates), column);
            child.candidates.copy_from_slice(&node.candidates);
            child.remaining_size = node.remaining_size - 1;
            self.visit_wide_child(target, context, levels, &mut child, column);
            self.scale_to_child(first_deferred, &distribution, rank);
            // Each testor can lower the maximum cost.
            if self.output.testor_count > testor_count
                && !self.apply_max_cost(isa, &context.selected, &mut node.remaining_size)
            {
                return;
            }
        }
    }

    /// Outputs the testors that `child`, which selects `column`, completes with one more column,
    /// and visits it if it has other candidates.
    #[inline(always)]
    fn visit_wide_child<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        context: &mut WideContext,
        levels: &mut [IndexLists],
        child: &mut WideNode<W>,
        column: usize,
    ) {
        let (parent, levels) = levels.split_first_mut().expect("a level is free");
        self.node_count += 1;
        self.search_work += tuning::WIDE_CHILD_WORK + 2 * parent.chunk_count() as u64;
        levels[0].filter_uncovered(target.isa, context.matrix, parent, column);
        if !self.find_completing(target, context.matrix, &levels[0], child) {
            return;
        }
        levels[0].filter_critical(target.isa, parent, column);
        bitset::insert(&mut context.selected, column);
        if self.remove_violating(target, context, &levels[0], child)
            && self.apply_max_cost(target.isa, &context.selected, &mut child.remaining_size)
        {
            let node = std::mem::replace(child, WideNode::new(target.width, &[], 0));
            self.visit_wide(target, context, levels, node, None);
        }
        bitset::remove(&mut context.selected, column);
    }
}

/// Returns whether the general search is estimated to be faster for the subtree of a node.
#[inline(always)]
fn should_use_general_search(
    lists: &IndexLists,
    candidates: &[u64],
    remaining_size: usize,
) -> bool {
    let has_grandchildren =
        remaining_size > 2 && lists.uncovered.row_count >= tuning::WIDE_HANDOFF_MIN_ROWS;
    lists.critical.len() >= tuning::WIDE_MAX_SELECTED
        || has_grandchildren && bitset::count(candidates) <= batch::MAX_CANDIDATES
}
