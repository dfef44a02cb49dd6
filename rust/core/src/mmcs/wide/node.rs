//! A node of the wide search, and the filtering of its candidates.

use bytemuck::Zeroable;

use super::WideContext;
use super::index_lists::{BlockMatrix, IndexLists};
use crate::mmcs::Target;
use crate::mmcs::node::MmcsSearch;
use crate::mmcs::row_lists::RowChunk;
use crate::simd::{Isa, Lanes};
use crate::width::Width;

/// A node whose sets of columns have a vector for each block.
pub struct WideNode<W: Width> {
    pub candidates: W::PerWord<RowChunk>,
    completing: W::PerWord<RowChunk>,
    /// The number of further columns that a testor may contain.
    pub remaining_size: usize,
}

impl<W: Width> WideNode<W> {
    #[inline(always)]
    pub fn new(blocks: W, candidates: &[u64], remaining_size: usize) -> Self {
        let completing = blocks.fill(RowChunk::zeroed());
        Self { candidates: to_vectors(blocks, candidates), completing, remaining_size }
    }
}

/// Returns the first `word_count` words of `vectors`.
#[inline(always)]
pub fn as_words(vectors: &[RowChunk], word_count: usize) -> &[u64] {
    &bytemuck::cast_slice(vectors)[..word_count]
}

/// Returns a vector for each block of the bit set `columns`.
#[inline(always)]
pub fn to_vectors<W: Width>(blocks: W, columns: &[u64]) -> W::PerWord<RowChunk> {
    let mut vectors = blocks.fill(RowChunk::zeroed());
    bytemuck::cast_slice_mut(&mut vectors)[..columns.len()].copy_from_slice(columns);
    vectors
}

impl MmcsSearch<'_> {
    /// Finds the candidates that cover all uncovered rows. If only one more column may be selected,
    /// it removes the others. Returns whether any candidate may remain.
    #[inline(always)]
    pub(super) fn find_completing<I: Isa, W: Width>(
        &mut self,
        Target { isa, width }: Target<I, W>,
        matrix: &BlockMatrix,
        lists: &IndexLists,
        node: &mut WideNode<W>,
    ) -> bool {
        let mut union = isa.splat(0);
        for block in 0..width.word_count() {
            let (rows, candidates) = (matrix.get_block(block), isa.load(&node.candidates[block].0));
            let (completing, row_count) =
                lists.intersect_rows(isa, rows, lists.uncovered, candidates);
            self.search_work += row_count as u64;
            node.completing[block].0 = completing.to_array();
            union = union | completing;
        }
        if node.remaining_size == 1 {
            node.candidates.copy_from_slice(&node.completing);
        }
        node.remaining_size > 1 || !union.is_zero()
    }

    /// Removes the candidates that violate minimality, and outputs and removes the completing
    /// columns. Returns whether any candidate remains.
    #[inline(always)]
    pub(super) fn remove_violating<I: Isa, W: Width>(
        &mut self,
        Target { isa, width }: Target<I, W>,
        context: &WideContext,
        lists: &IndexLists,
        node: &mut WideNode<W>,
    ) -> bool {
        let (mut union, mut completing_count) = (isa.splat(0), isa.splat(0));
        for block in 0..width.word_count() {
            let rows = context.matrix.get_block(block);
            let mut candidates = isa.load(&node.candidates[block].0);
            for &list in &lists.critical {
                let (violating, row_count) = lists.intersect_rows(isa, rows, list, candidates);
                self.search_work += row_count as u64;
                candidates = candidates ^ violating;
            }
            let completing = isa.load(&node.completing[block].0) & candidates;
            node.completing[block].0 = completing.to_array();
            node.candidates[block].0 = (candidates ^ completing).to_array();
            completing_count = completing_count + completing.count_ones();
            union = union | candidates ^ completing;
        }
        let completing = as_words(&node.completing, context.selected.len());
        self.output_bundle(isa, &context.selected, completing, completing_count.reduce_sum());
        !union.is_zero()
    }
}
