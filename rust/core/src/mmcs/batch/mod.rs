//! The search of a small subtree, 32 nodes at a time, with one node in each byte of a vector.
//!
//! ```text
//! tabulate the rows of the root, and push its children
//! while the stack has nodes:
//!     pop 32 nodes, and transpose their column sets into byte planes
//!     look up the rows that the selected columns cover, and so the uncovered and critical rows
//!     look up the candidates that complete a testor, and those that violate minimality
//!     push the children for each node's uncovered row that has the fewest candidates
//! ```
//!
//! A node is only its selected columns and its candidates: no row is copied, and no branch depends
//! on a single node. Each lookup is a byte shuffle, which maps four columns to eight rows, or four
//! rows to eight columns, for all 32 nodes. The cost of a node is thus proportional to the rows and
//! candidates of the root, and [`policy`] keeps the subtree small enough for that to pay.

mod coverage;
mod evaluation;
mod node_stack;
mod planes;
mod policy;
mod subtree;
mod tables;

pub use self::policy::should_search_in_batches;
use self::subtree::{SubtreeLimits, SubtreeStorage, run_batches};
use super::node::{MmcsSearch, Node};
use super::row_lists::RowLists;
use super::tuning;
use crate::bitset;
use crate::simd::{Isa, LANES};

/// The index of a column must be below [`NO_INDEX`](crate::simd::NO_INDEX).
pub const MAX_CANDIDATES: usize = 128;
const MAX_WORDS: usize = MAX_CANDIDATES / 64;
/// The index of an uncovered row must fit a byte.
const MAX_UNCOVERED_ROWS: usize = 256;
const MAX_UNCOVERED_CHUNKS: usize = MAX_UNCOVERED_ROWS / LANES;

/// Memory that consecutive subtrees reuse.
#[derive(Default)]
pub struct BatchWorkspace {
    /// The rows of the root, with only its candidates as columns.
    lists: RowLists,
    storage: SubtreeStorage,
}

impl MmcsSearch<'_> {
    /// Searches the subtree of `node`, which must satisfy [`should_search_in_batches`].
    #[inline(always)]
    pub(super) fn search_in_batches(&mut self, isa: impl Isa, lists: &RowLists, node: Node) {
        self.batch.lists.compact_columns(isa, lists, self.output.push_column_map(isa, node));
        let candidate_count = bitset::count(node.candidates);
        // The two instruction sets have different types.
        if let Some(lookup_isa) = isa.upgrade_for_lookups() {
            self.dispatch_plane_count(lookup_isa, candidate_count, node.remaining_size);
        } else {
            self.dispatch_plane_count(isa, candidate_count, node.remaining_size);
        }
        self.output.pop_column_map(isa, candidate_count);
    }

    /// Calls [`search_subtree`](Self::search_subtree) with the fewest planes that it is compiled for.
    #[inline(never)]
    fn dispatch_plane_count(&mut self, isa: impl Isa, candidate_count: usize, max_size: usize) {
        let search = match candidate_count.div_ceil(8) {
            ..=2 => Self::search_subtree::<2, 1>,
            3 => Self::search_subtree::<3, 1>,
            4 => Self::search_subtree::<4, 1>,
            5 => Self::search_subtree::<5, 1>,
            6 => Self::search_subtree::<6, 1>,
            7..=8 => Self::search_subtree::<8, 1>,
            9..=10 => Self::search_subtree::<10, 2>,
            11..=12 => Self::search_subtree::<12, 2>,
            _ => Self::search_subtree::<16, 2>,
        };
        search(self, isa, candidate_count, max_size);
    }

    /// Outputs the testors of at most `max_size` columns of the lists in the workspace, whose
    /// `candidate_count` columns fit `PLANES` bytes and need `WORDS` words.
    #[inline(never)]
    fn search_subtree<const PLANES: usize, const WORDS: usize>(
        &mut self,
        isa: impl Isa,
        candidate_count: usize,
        max_size: usize,
    ) {
        let BatchWorkspace { lists, storage } = &mut *self.batch;
        let limits = SubtreeLimits {
            max_size,
            work: self.work_budget.saturating_mul(tuning::BATCH_OVERRUN_FACTOR),
            work_per_testor: self.work_per_testor,
        };
        let output = &mut self.output;
        let outcome = isa.run(
            #[inline(always)]
            || run_batches::<PLANES, WORDS>(isa, lists, candidate_count, limits, storage, output),
        );
        self.node_count += outcome.node_count;
        self.search_work += outcome.work;
        let work_fraction = 1.0 / (outcome.pending.len() + 1) as f64;
        for node in outcome.pending {
            self.defer_subtree(isa, &node.selected, &node.candidates, work_fraction);
        }
    }
}
