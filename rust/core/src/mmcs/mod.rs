//! The enumeration kernel: MMCS, by Murakami and Uno, run for a bounded amount of work.
//!
//! A node has the selected columns (S in their paper), the candidates (cand), the uncovered rows
//! (uncov), and for each selected column its critical rows (crit), which no other selected column
//! covers.
//!
//! ```text
//! visit(node):
//!     remove each candidate that covers all critical rows of a selected column
//!     output and remove each candidate that covers all uncovered rows (a completing column)
//!     for each candidate of the uncovered row that has the fewest candidates:
//!         remove it from the candidates, and visit(node with it selected)
//! ```
//!
//! The departures from that algorithm, all for speed:
//! - Each child filters the rows of its parent, so nothing is undone ([`row_lists`]).
//! - The first two steps run for eight children at once, on the parent's rows ([`lookahead`]).
//! - All unit rows are propagated in one step ([`branch`]).
//! - Candidates are renumbered as they decrease, so that deep rows fit a word ([`compaction`]).
//! - A small subtree is searched 32 nodes at a time, by table lookups ([`batch`]).
//! - A subtree with few candidates is solved by truth tables ([`truth_table`]).
//! - A dense matrix with hundreds of columns is searched by row indices ([`wide`]).
//! - A graph is searched by its adjacency sets ([`bron_kerbosch`]).
//!
//! Work is counted, not timed. A slice therefore ends at the same node and defers the same
//! subproblems on any CPU and with any number of threads.

mod batch;
mod branch;
mod bron_kerbosch;
mod compaction;
mod cost_bound;
mod heuristics;
mod in_place;
mod lagrangian;
mod lookahead;
mod node;
mod output_buffer;
mod root_lists;
mod row_lists;
mod split;
#[cfg(test)]
mod tests;
mod truth_table;
mod tuning;
mod wide;

use self::batch::BatchWorkspace;
use self::bron_kerbosch::Graph;
use self::cost_bound::CostBound;
pub use self::cost_bound::find_equal_cost;
use self::lagrangian::LagrangianBound;
use self::node::{MmcsSearch, Node};
use self::output_buffer::{OutputBuffer, OutputStorage};
use self::row_lists::RowLists;
use self::truth_table::TruthTableSolver;
use self::wide::{BlockMatrix, WideContext, WideWorkspace};
use crate::simd::{Isa, Level};
use crate::sink::BundleSink;
use crate::width::{Width, with_width};
use crate::{BitMatrix, bitset, dispatch};

/// The typical testors that contain all of `selected`, and otherwise only `candidates`.
#[derive(Debug, Clone, PartialEq)]
pub struct Subproblem {
    pub selected: Vec<u64>,
    pub candidates: Vec<u64>,
    /// If present, each testor also contains one of these candidates, which share an uncovered
    /// row. No candidate then completes a testor or violates minimality.
    pub branch_columns: Option<Vec<u64>>,
    /// The estimated fraction of the total work, from 0 to 1.
    pub work_fraction: f64,
}

impl Subproblem {
    pub fn new(selected: Vec<u64>, candidates: Vec<u64>, work_fraction: f64) -> Self {
        Self { selected, candidates, branch_columns: None, work_fraction }
    }
}

/// The bounds on the testors that a slice outputs, and on its work.
#[derive(Clone, Copy)]
pub struct SliceLimits<'a> {
    pub max_size: usize,
    /// The cost of each column, if the sink has a maximum cost.
    pub costs: Option<&'a [u128]>,
    /// The approximate work budget. A work unit is about a nanosecond.
    pub work: u64,
}

/// The counts of one slice, and the subproblems that it did not finish.
pub struct SliceOutcome {
    pub found: u64,
    pub nodes: u64,
    pub work: u64,
    /// In the order in which the search would have continued.
    pub deferred: Vec<Subproblem>,
}

/// A second form of a matrix, for the search that suits its shape.
#[derive(Default)]
pub enum Specialization {
    #[default]
    None,
    /// It applies no bound on size or cost.
    Graph(Graph),
    Wide(BlockMatrix),
}

impl Specialization {
    /// Returns the form of `matrix` for slices with these `costs`. `is_bounded` is whether size or
    /// cost is bounded.
    pub fn select(matrix: &BitMatrix, is_bounded: bool, costs: Option<&[u128]>) -> Self {
        let specialization = if wide::should_search_wide(matrix, is_bounded) {
            // With unequal costs the lower bound of the general search prunes, even if dense.
            find_equal_cost(costs).and_then(|_| BlockMatrix::new(matrix)).map(Self::Wide)
        } else {
            (!is_bounded).then(|| Graph::from_matrix(matrix)).flatten().map(Self::Graph)
        };
        specialization.unwrap_or_default()
    }
}

/// The matrix that a slice searches.
#[derive(Clone, Copy)]
pub struct InstanceView<'a> {
    pub matrix: &'a BitMatrix,
    pub specialization: &'a Specialization,
    /// If false, a slice need not keep critical rows, and may output testors that are not minimal.
    pub requires_minimality: bool,
}

impl<'a> InstanceView<'a> {
    /// Returns the view of `matrix` for the general search.
    pub fn from_matrix(matrix: &'a BitMatrix) -> Self {
        Self { matrix, specialization: &Specialization::None, requires_minimality: true }
    }

    /// Returns the work units of starting a slice, which is one pass over the matrix.
    pub fn start_work(self) -> u64 {
        match self.specialization {
            Specialization::Graph(graph) => graph.start_work(),
            _ => 2 * self.matrix.as_words().len() as u64,
        }
    }
}

/// The instruction set and the row width for which a function is compiled.
#[derive(Clone, Copy)]
struct Target<I, W> {
    isa: I,
    width: W,
}

impl<I: Isa, W: Width> Target<I, W> {
    #[inline(always)]
    fn word_count(self) -> usize {
        self.width.word_count()
    }
}

/// Memory that consecutive slices reuse. It does not affect their results.
#[derive(Default)]
pub struct Workspace {
    levels: Vec<RowLists>,
    truth_table: TruthTableSolver,
    batch: BatchWorkspace,
    wide: Box<WideWorkspace>,
    output: OutputStorage,
    lagrangian: LagrangianBound,
}

impl Workspace {
    /// Searches `subproblem` for one slice of work. Without a `sink` it only counts the testors.
    pub fn run<'a>(
        &'a mut self,
        level: Level,
        instance: InstanceView,
        subproblem: &Subproblem,
        limits: SliceLimits<'a>,
        sink: Option<&'a mut dyn BundleSink>,
    ) -> SliceOutcome {
        let InstanceView { matrix, specialization, requires_minimality } = instance;
        let (column_count, word_count) = (matrix.column_count(), matrix.word_count());
        let max_size = limits.max_size.min(column_count);
        let is_bounded = limits.costs.is_some() || max_size < column_count;
        self.levels.resize_with(tuning::MAX_DEPTH, RowLists::default);
        let mut search = MmcsSearch {
            work_per_testor: sink.as_ref().map_or(0, |sink| sink.work_per_testor(word_count)),
            output: OutputBuffer { sink, storage: &mut self.output, testor_count: 0 },
            truth_table: &mut self.truth_table,
            batch: &mut self.batch,
            cost_bound: is_bounded
                .then(|| CostBound::new(column_count, limits.costs, &mut self.lagrangian)),
            has_max_cost: limits.costs.is_some(),
            requires_minimality,
            work_budget: limits.work,
            search_work: 0,
            start_work: instance.start_work(),
            node_count: 0,
            depth: 0,
            deferred: Vec::new(),
            split_limit: 0,
        };
        let levels = &mut self.levels[..];
        let Subproblem { selected, candidates, branch_columns, work_fraction } = subproblem;
        if let Some(remaining_size) = max_size.checked_sub(bitset::count(selected)) {
            let node = Node { selected, candidates, remaining_size };
            let branch_columns = branch_columns.as_deref();
            dispatch!(level, isa => {
                match specialization {
                    Specialization::Wide(matrix) if wide::is_shallow(selected) => {
                        let context = &mut WideContext::new(matrix, levels, selected);
                        search.search_wide(isa, context, &mut self.wide, node, branch_columns);
                    }
                    _ => with_width!(word_count, width => {
                        let target = Target { isa, width };
                        search.search_rows(target, levels, instance, node, branch_columns);
                    }),
                }
                search.output.flush(isa, word_count);
            });
        }
        search.scale_work_fractions(0, *work_fraction);
        SliceOutcome {
            found: search.output.testor_count,
            nodes: search.node_count,
            work: search.total_work(),
            deferred: search.deferred,
        }
    }
}

impl MmcsSearch<'_> {
    /// Searches the subtree of `root`, or only its children for `branch_columns`.
    #[inline(always)]
    fn search_rows<I: Isa, W: Width>(
        &mut self,
        target: Target<I, W>,
        levels: &mut [RowLists],
        InstanceView { matrix, specialization, requires_minimality }: InstanceView,
        root: Node,
        branch_columns: Option<&[u64]>,
    ) {
        if let (Specialization::Graph(graph), None) = (specialization, branch_columns) {
            self.search_graph(target, graph, root);
        } else if root_lists::build_root_lists(target, levels, matrix, root, requires_minimality) {
            match branch_columns {
                Some(columns) => self.resume_branch(target, levels, root, columns),
                None => self.visit_unfiltered(target, levels, root),
            }
        }
    }
}
