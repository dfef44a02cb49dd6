//! The search tree of one component, and the interface of the algorithm that explores it.

use super::{CostBounds, Query, SliceLimits, SliceOutcome, Subproblem};
use crate::preprocess::ColumnMap;
use crate::sink::{BundleSink, CostFilterSink};
use crate::{Control, Result, bitset};

/// The work of a slice, in about nanoseconds, if starting a task is cheap.
const BASE_SLICE_WORK: u64 = 800_000;
/// The work of a slice if starting a task is expensive. With costs it always is, because the
/// multipliers of the lower bound are recomputed in each slice.
const MAX_SLICE_WORK: u64 = 20 * BASE_SLICE_WORK;
/// The target ratio of the work of a slice to the work of starting it.
const TARGET_SLICE_RATIO: u64 = 50;
/// The minimum of that ratio, which takes precedence over [`MAX_SLICE_WORK`].
const MIN_SLICE_RATIO: u64 = 8;
/// A slice is halved for each level above this depth, so that all threads get a task early.
const FULL_SLICE_DEPTH: usize = 4;

/// A depth-first search for minimal sets that runs in slices of bounded, counted work.
///
/// The order of the results must depend only on the tasks and the limits, and not on timing.
pub trait TaskSolver: Send + Sync + 'static {
    /// Memory that one thread reuses between slices.
    type Workspace: Default + Send;

    fn column_count(&self) -> usize;

    /// Returns the work, in about nanoseconds, of starting a task.
    fn setup_work(&self) -> u64;

    /// Reports the testors of `task` to `sink` for about `limits.work`, and defers the remainder
    /// as subtasks in depth-first order. Without a sink it only counts.
    ///
    /// A solver whose nodes are slow may also defer the remainder when `control` stops.
    fn solve<'a>(
        &self,
        workspace: &'a mut Self::Workspace,
        task: &Subproblem,
        limits: SliceLimits<'a>,
        sink: Option<&'a mut dyn BundleSink>,
        control: &Control,
    ) -> SliceOutcome;

    /// Makes a `testor` that [`solve`](Self::solve) reported minimal. Only in a minimization can it
    /// be otherwise, and only if it is not an optimum.
    fn remove_redundant_columns(&self, _testor: &mut [u64]) {}

    /// Returns a cheap minimal set of `candidates`, or `None` if they contain no testor.
    fn find_greedy_testor(
        &self,
        _candidates: &[u64],
        _costs: &[u128],
        _control: &Control,
    ) -> Result<Option<Vec<u64>>> {
        Ok(None)
    }

    /// Returns quickly computed bounds on the minimum cost of a testor of `root`, ignoring any
    /// bound on size or cost.
    fn compute_heuristic_bounds(
        &self,
        root: &Subproblem,
        costs: &[u128],
        control: &Control,
    ) -> Result<CostBounds> {
        let mut usable = root.candidates.clone();
        bitset::union_with(&mut usable, &root.selected);
        let testor = self.find_greedy_testor(&usable, costs, control)?;
        let best_testor = testor.filter(|testor| bitset::is_subset(&root.selected, testor));
        Ok(CostBounds { lower_bound: 0, best_testor })
    }
}

/// One component with its solver and its constraints, all in the component's own columns.
pub struct ComponentTree<S> {
    pub(crate) solver: S,
    pub(crate) columns: ColumnMap,
    pub(crate) root: Subproblem,
    pub(crate) max_size: usize,
    pub(crate) costs: Option<Vec<u128>>,
    pub(crate) max_cost: u128,
}

impl<S: TaskSolver> ComponentTree<S> {
    /// Returns the tree of an undecomposed problem. `query` is in normal form.
    pub fn from_solver(solver: S, query: &Query) -> Self {
        let column_count = solver.column_count();
        let root = Subproblem::new(
            query.to_selected(column_count),
            query.to_candidates(column_count),
            1.0,
        );
        Self::new(solver, ColumnMap::identity(column_count), root, query.costs.clone(), query)
    }

    /// `costs` are those of the query, in the order of `columns`.
    pub(crate) fn new(
        solver: S,
        columns: ColumnMap,
        root: Subproblem,
        costs: Option<Vec<u128>>,
        query: &Query,
    ) -> Self {
        Self {
            max_size: query.max_size.unwrap_or(usize::MAX).min(columns.column_count()),
            costs,
            max_cost: query.max_cost.unwrap_or(u128::MAX),
            solver,
            columns,
            root,
        }
    }

    pub(crate) fn column_count(&self) -> usize {
        self.columns.column_count()
    }

    /// Returns whether the size or the cost of a testor is bounded.
    pub(crate) fn is_bounded(&self) -> bool {
        self.max_size < self.column_count() || self.costs.is_some()
    }

    /// Returns the limits of a slice of a task whose path has `depth` steps.
    pub(crate) fn get_slice_limits(&self, depth: usize) -> SliceLimits<'_> {
        let setup_work = self.solver.setup_work();
        let full_work = match self.costs {
            Some(_) => MAX_SLICE_WORK,
            None => (TARGET_SLICE_RATIO * setup_work).clamp(BASE_SLICE_WORK, MAX_SLICE_WORK),
        };
        let work = full_work >> FULL_SLICE_DEPTH.saturating_sub(depth);
        let work = work.max(MIN_SLICE_RATIO * setup_work);
        SliceLimits { max_size: self.max_size, costs: self.costs.as_deref(), work }
    }

    /// Returns the largest work limit of the first slice of any of `trees`.
    pub(crate) fn get_first_slice_work(trees: &[Self]) -> u64 {
        trees.iter().map(|tree| tree.get_slice_limits(0).work).max().unwrap_or(0)
    }

    /// Runs a slice of `task` in which only the testors within `max_cost` are counted and reported.
    pub(crate) fn run_slice<'a>(
        &self,
        workspace: &'a mut S::Workspace,
        task: &Subproblem,
        limits: SliceLimits<'a>,
        sink: Option<&'a mut dyn BundleSink>,
        control: &Control,
    ) -> SliceOutcome {
        let Some(costs) = limits.costs else {
            return self.solver.solve(workspace, task, limits, sink, control);
        };
        let mut filter =
            CostFilterSink { costs, max_cost: self.max_cost, target: sink, accepted_count: 0 };
        let outcome = self.solver.solve(workspace, task, limits, Some(&mut filter), control);
        SliceOutcome { found: filter.accepted_count, ..outcome }
    }
}
