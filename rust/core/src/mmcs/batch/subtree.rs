//! The loop over the batches of one subtree.

use bytemuck::Zeroable;

use super::coverage::{Coverage, MAX_DEPTH};
use super::evaluation::Evaluator;
use super::node_stack::{NodeBatch, NodeStack, PendingNode, StackStorage};
use super::planes::{Planes, count_columns, find_empty, to_planes, to_words};
use super::tables::{RowTables, UncoveredTables};
use crate::bitset;
use crate::mmcs::output_buffer::OutputBuffer;
use crate::mmcs::row_lists::RowLists;
use crate::mmcs::tuning;
use crate::simd::{BYTE_LANES, Bytes, Isa};

#[derive(Default)]
pub struct SubtreeStorage {
    tables: RowTables,
    /// Allocated on first use, which a small search does not reach.
    arrays: Option<Box<FixedArrays>>,
}

#[derive(Zeroable)]
struct FixedArrays {
    uncovered: UncoveredTables,
    coverage: Coverage,
    stack: StackStorage,
}

#[derive(Clone, Copy)]
pub struct SubtreeLimits {
    /// The most columns that a testor may have below the root.
    pub max_size: usize,
    /// The work, with that of the sink, after which the search stops.
    pub work: u64,
    pub work_per_testor: u64,
}

pub struct SubtreeOutcome<const WORDS: usize> {
    pub node_count: u64,
    /// Without the work of the sink.
    pub work: u64,
    /// The nodes that were not evaluated.
    pub pending: Vec<PendingNode<WORDS>>,
}

/// Searches `lists`, which have `candidate_count` columns, until no node is left or until the work,
/// the stack or the depth reaches its limit.
#[inline(always)]
pub fn run_batches<const PLANES: usize, const WORDS: usize>(
    isa: impl Isa,
    lists: &RowLists,
    candidate_count: usize,
    limits: SubtreeLimits,
    SubtreeStorage { tables, arrays }: &mut SubtreeStorage,
    output: &mut OutputBuffer,
) -> SubtreeOutcome<WORDS> {
    let FixedArrays { uncovered, coverage, stack } =
        &mut **arrays.get_or_insert_with(bytemuck::zeroed_box);
    tables.load::<PLANES, WORDS>(isa, lists, uncovered);
    let (evaluator, mut stack) =
        (Evaluator::<PLANES, _>::new(isa, lists, tables), NodeStack::new(stack));
    let rows = (0..lists.uncovered_row_count()).map(|index| uncovered.get_row(index));
    let root_row = rows.min_by_key(|row| bitset::count(row)).expect("a row is uncovered");
    let mut root = PendingNode { selected: [0; WORDS], candidates: [0; WORDS] };
    bitset::fill_prefix(&mut root.candidates, candidate_count);
    stack.push_children(root, root_row);

    let column_rows = &uncovered.column_rows[lists.uncovered_chunks()];
    let (chunk_work, first_testor) =
        (tuning::BATCH_CHUNK_WORK * PLANES as u64, output.testor_count);
    // The tables cost about as much as two batches.
    let (mut node_count, mut work) = (0, 2 * chunk_work * lists.chunk_count() as u64);
    loop {
        node_count += stack.len().min(BYTE_LANES) as u64;
        let mut nodes = stack.pop_batch();
        let (selected, candidates) =
            (to_planes(isa, &nodes.selected), to_planes(isa, &nodes.candidates));
        coverage.compute(isa, column_rows, selected);
        let (completing, candidates) =
            evaluator.filter_candidates(coverage, selected, candidates, limits.max_size);
        output_completions(isa, output, &nodes, completing);

        let (row_indices, lanes) = evaluator.select_branch_rows(coverage, uncovered, candidates);
        nodes.candidates = to_words(isa, candidates);
        for lane in bitset::iter_word_bits(lanes.into()) {
            let row = uncovered.get_row(row_indices[lane % BYTE_LANES].into());
            stack.push_children(nodes.get_node(lane), row);
        }

        let depth = coverage.ranks().len();
        work += tuning::BATCH_WORK
            + chunk_work * (lists.chunk_count() + depth * column_rows.len()) as u64;
        let total_work = work + (output.testor_count - first_testor) * limits.work_per_testor;
        if stack.len() == 0 || total_work > limits.work || stack.is_full() || depth == MAX_DEPTH {
            return SubtreeOutcome { node_count, work, pending: stack.to_vec() };
        }
    }
}

/// Outputs each of `nodes` with each of its `completing` columns.
#[inline(always)]
fn output_completions<const PLANES: usize, const WORDS: usize, I: Isa>(
    isa: I,
    output: &mut OutputBuffer,
    nodes: &NodeBatch<WORDS>,
    completing: Planes<PLANES, I>,
) {
    output.testor_count += count_columns(&completing);
    if output.sink.is_some() {
        let bundles = NodeBatch { selected: nodes.selected, candidates: to_words(isa, completing) };
        for lane in bitset::iter_word_bits((!find_empty(isa, &completing).to_bitmask()).into()) {
            let bundle = bundles.get_node(lane);
            output.append_bundle(&bundle.selected, &bundle.candidates);
        }
        output.flush_if_full(isa, WORDS);
    }
}
