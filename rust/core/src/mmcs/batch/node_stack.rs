//! The nodes of a subtree that are still to be evaluated.

use std::array::from_fn;

use bytemuck::Zeroable;

use super::planes::LaneWords;
use super::{MAX_CANDIDATES, MAX_WORDS};
use crate::simd::BYTE_LANES;

/// A power of two, so that a remainder replaces each bounds check.
const CAPACITY: usize = 2 * BYTE_LANES * MAX_CANDIDATES;
/// This many children are written at once, valid or not, to avoid mispredicted branches.
const CHILDREN_PER_STEP: usize = 4;

/// For each word of a column set, its value in each node.
type SetArrays = [[u64; CAPACITY + BYTE_LANES]; MAX_WORDS];

#[derive(Zeroable)]
pub struct StackStorage {
    selected: SetArrays,
    candidates: SetArrays,
}

#[derive(Clone, Copy)]
pub struct PendingNode<const WORDS: usize> {
    /// Only the columns that are selected below the root of the subtree.
    pub selected: [u64; WORDS],
    pub candidates: [u64; WORDS],
}

/// A node for each lane.
pub struct NodeBatch<const WORDS: usize> {
    pub selected: [LaneWords; WORDS],
    pub candidates: [LaneWords; WORDS],
}

impl<const WORDS: usize> NodeBatch<WORDS> {
    #[inline(always)]
    pub fn get_node(&self, lane: usize) -> PendingNode<WORDS> {
        let get_set = |sets: &[LaneWords; WORDS]| from_fn(|word| sets[word][lane % BYTE_LANES]);
        PendingNode { selected: get_set(&self.selected), candidates: get_set(&self.candidates) }
    }
}

pub struct NodeStack<'a, const WORDS: usize> {
    storage: &'a mut StackStorage,
    len: usize,
}

impl<'a, const WORDS: usize> NodeStack<'a, WORDS> {
    #[inline(always)]
    pub fn new(storage: &'a mut StackStorage) -> Self {
        Self { storage, len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether the children of another batch might not fit.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len + BYTE_LANES * 64 * WORDS >= CAPACITY
    }

    /// Returns all nodes, from the top of the stack down.
    #[inline(always)]
    pub fn to_vec(&self) -> Vec<PendingNode<WORDS>> {
        let StackStorage { selected, candidates } = &*self.storage;
        let get_node = |index: usize| PendingNode {
            selected: from_fn(|word| selected[word][index]),
            candidates: from_fn(|word| candidates[word][index]),
        };
        (0..self.len).rev().map(get_node).collect()
    }

    /// Pushes a child of `parent` for each of its candidates in `row`. A child does not have the
    /// columns of the children before it as candidates.
    #[inline(always)]
    pub fn push_children(&mut self, mut parent: PendingNode<WORDS>, row: [u64; WORDS]) {
        let StackStorage { selected, candidates } = self.storage;
        for (word, row) in row.into_iter().enumerate() {
            let (mut columns, mut first) = (row & parent.candidates[word], self.len);
            parent.candidates[word] ^= columns;
            self.len += columns.count_ones() as usize;
            loop {
                for step in 0..CHILDREN_PER_STEP {
                    let (later_columns, mut child) = (columns & columns.wrapping_sub(1), parent);
                    // The sets are disjoint, and a sum needs no copy of a register on x86.
                    child.selected[word] += columns - later_columns;
                    child.candidates[word] += later_columns;
                    for word in 0..WORDS {
                        selected[word][first % CAPACITY + step] = child.selected[word];
                        candidates[word][first % CAPACITY + step] = child.candidates[word];
                    }
                    columns = later_columns;
                }
                if columns == 0 {
                    break;
                }
                first += CHILDREN_PER_STEP;
            }
        }
    }

    /// Removes and returns a node for each lane. If there are too few, the rest have no columns.
    #[inline(always)]
    pub fn pop_batch(&mut self) -> NodeBatch<WORDS> {
        let StackStorage { selected, candidates } = self.storage;
        if self.len < BYTE_LANES {
            for word in 0..WORDS {
                selected[word][self.len..][..BYTE_LANES].fill(0);
                candidates[word][self.len..][..BYTE_LANES].fill(0);
            }
        }
        self.len = self.len.saturating_sub(BYTE_LANES);
        let mut batch =
            NodeBatch { selected: [[0; BYTE_LANES]; WORDS], candidates: [[0; BYTE_LANES]; WORDS] };
        for word in 0..WORDS {
            batch.selected[word]
                .copy_from_slice(&selected[word][self.len % CAPACITY..][..BYTE_LANES]);
            batch.candidates[word]
                .copy_from_slice(&candidates[word][self.len % CAPACITY..][..BYTE_LANES]);
        }
        batch
    }
}
