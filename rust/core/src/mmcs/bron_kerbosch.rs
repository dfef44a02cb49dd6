//! The search for a matrix whose rows have at most two ones, and are therefore edges of a graph.
//!
//! The complement of a typical testor is then a maximal independent set. The algorithm of Bron and
//! Kerbosch enumerates those, with Tomita's pivot. It reads one adjacency set for each column,
//! where the general search reads one row for each edge.
//!
//! ```text
//! visit(node):
//!     a column is undominated if neither it nor a neighbor is in the independent set
//!     if there is none, output the complement of the independent set
//!     choose the undominated column with the fewest candidates in its closed neighborhood
//!     for each of those: visit(node with it in the independent set), and remove the candidate
//! ```

use super::node::{MmcsSearch, Node};
use super::{Target, tuning};
use crate::simd::Isa;
use crate::width::Width;
use crate::{BitMatrix, bitset};

pub struct Graph {
    /// For each column, itself and the columns that share a row with it.
    neighborhoods: BitMatrix,
    /// The columns that are the only 1 of a row.
    unit_columns: Vec<u64>,
}

impl Graph {
    /// Returns `None` if `matrix` is not a graph, or is so sparse that MMCS is faster.
    pub fn from_matrix(matrix: &BitMatrix) -> Option<Self> {
        let (column_count, word_count) = (matrix.column_count(), matrix.word_count());
        if matrix.row_count() <= 2 * column_count || bitset::count(matrix.row(0)) > 2 {
            return None;
        }
        let mut words = bytemuck::try_zeroed_vec(column_count * word_count).ok()?;
        let mut add_arc = |from: usize, to| bitset::insert(&mut words[from * word_count..], to);
        (0..column_count).for_each(|column| add_arc(column, column));
        let mut unit_columns = bitset::empty(column_count);
        for mut endpoints in matrix.iter().map(bitset::iter_set_bits) {
            match (endpoints.next()?, endpoints.next(), endpoints.next()) {
                (column, None, _) => bitset::insert(&mut unit_columns, column),
                (first, Some(second), None) => {
                    add_arc(first, second);
                    add_arc(second, first);
                }
                _ => return None,
            }
        }
        Some(Self { neighborhoods: BitMatrix::from_words(column_count, words), unit_columns })
    }

    /// Returns an upper bound on the work units of starting a slice.
    pub fn start_work(&self) -> u64 {
        self.neighborhoods.as_words().len() as u64
    }

    #[inline(always)]
    fn get_neighborhood(&self, width: impl Width, column: usize) -> &[u64] {
        &self.neighborhoods.as_words()[column * width.word_count()..][..width.word_count()]
    }
}

struct GraphNode<W: Width> {
    /// The columns outside the independent set.
    cover: W::PerWord<u64>,
    undominated: W::PerWord<u64>,
    /// The undominated columns that may join the independent set. The others are selected, and
    /// still need a critical row.
    candidates: W::PerWord<u64>,
}

impl<W: Width> GraphNode<W> {
    #[inline(always)]
    fn copy(&self, width: W) -> Self {
        let (cover, undominated) = (width.copy(&self.cover), width.copy(&self.undominated));
        Self { cover, undominated, candidates: width.copy(&self.candidates) }
    }

    /// Moves `column` from the cover to the independent set.
    #[inline(always)]
    fn exclude_column(&mut self, width: W, graph: &Graph, column: usize) {
        bitset::remove(&mut self.cover, column);
        bitset::subtract(&mut self.undominated, graph.get_neighborhood(width, column));
        bitset::subtract(&mut self.candidates, graph.get_neighborhood(width, column));
    }
}

impl MmcsSearch<'_> {
    /// Searches the subtree of `root` in `graph`.
    #[inline(always)]
    pub(super) fn search_graph<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        graph: &Graph,
        root: Node,
    ) {
        let (width, all_columns) = (target.width, bitset::full(graph.neighborhoods.column_count()));
        let (cover, undominated) = (width.copy(&all_columns), width.copy(&all_columns));
        let mut node =
            GraphNode::<W> { cover, undominated, candidates: width.copy(root.candidates) };
        bitset::subtract(&mut node.undominated, &graph.unit_columns);
        bitset::subtract(&mut node.candidates, &graph.unit_columns);
        let mut excluded = all_columns;
        bitset::subtract(&mut excluded, root.selected);
        bitset::subtract(&mut excluded, root.candidates);
        for column in bitset::iter_set_bits(&excluded) {
            if !bitset::contains(&node.undominated, column) {
                return;
            }
            node.exclude_column(width, graph, column);
        }
        self.visit_graph_node(target, graph, node);
    }

    /// Searches the subtree of `node`, with a child for each candidate in the pivot's neighborhood.
    #[inline(always)]
    fn visit_graph_node<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        graph: &Graph,
        mut node: GraphNode<W>,
    ) {
        let Target { isa, width } = target;
        isa.run(
            #[inline(always)]
            move || {
                let work_at_entry = self.total_work();
                let Some(columns) = self.select_pivot(width, graph, &mut node) else { return };
                self.output.flush_if_full(isa, width.word_count());
                let (first_deferred, child_count) = (self.deferred.len(), bitset::count(&columns));
                self.node_count += child_count as u64;
                self.depth += 1;
                for column in bitset::iter_set_bits(&columns) {
                    let mut child = node.copy(width);
                    child.exclude_column(width, graph, column);
                    bitset::remove(&mut node.candidates, column);
                    if bitset::is_empty(&child.undominated) {
                        self.output.put_testor(&child.cover);
                    } else if self.depth == tuning::MAX_DEPTH || self.should_defer(work_at_entry) {
                        self.search_work += self.start_work;
                        bitset::subtract(&mut child.cover, &child.candidates);
                        self.defer_subtree(isa, &child.cover, &child.candidates, 1.0);
                    } else {
                        self.visit_graph_node(target, graph, child);
                    }
                }
                self.depth -= 1;
                self.scale_work_fractions(first_deferred, 1.0 / child_count as f64);
            },
        );
    }

    /// Applies all forced choices, and returns the candidates in the neighborhood of the pivot.
    /// Returns `None` if the node is infeasible or was a testor.
    #[inline(always)]
    fn select_pivot<W: Width>(
        &mut self,
        width: W,
        graph: &Graph,
        node: &mut GraphNode<W>,
    ) -> Option<W::PerWord<u64>> {
        loop {
            let (mut min_key, mut has_changed) = (u64::MAX, false);
            let scanned_words = bitset::count(&node.undominated) * width.word_count();
            self.search_work += tuning::GRAPH_NODE_WORK + scanned_words as u64;
            for word in 0..width.word_count() {
                let mut pending = node.undominated[word];
                while pending != 0 {
                    let column = 64 * word + pending.trailing_zeros() as usize;
                    let neighborhood = graph.get_neighborhood(width, column);
                    let count = bitset::count_common(neighborhood, &node.candidates);
                    pending &= pending - 1;
                    if count < 2 {
                        let mut forced = width.copy(neighborhood);
                        bitset::intersect_with(&mut forced, &node.candidates);
                        node.exclude_column(width, graph, bitset::iter_set_bits(&forced).next()?);
                        pending &= node.undominated[word];
                        has_changed = true;
                    }
                    min_key = min_key.min((count as u64) << 32 | column as u64);
                }
            }
            if bitset::is_empty(&node.undominated) {
                self.output.put_testor(&node.cover);
                return None;
            }
            if !has_changed {
                let mut columns =
                    width.copy(graph.get_neighborhood(width, min_key as u32 as usize));
                bitset::intersect_with(&mut columns, &node.candidates);
                return Some(columns);
            }
        }
    }
}
