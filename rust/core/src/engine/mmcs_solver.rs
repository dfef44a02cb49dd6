//! The MMCS kernel as a [`TaskSolver`].

use super::random_testor::RandomTestorGenerator;
use crate::mmcs::{InstanceView, Specialization, Workspace, find_equal_cost};
use crate::optimize::compute_bounds;
use crate::preprocess::{Component, SharedMatrix};
use crate::search::{
    ComponentTree, CostBounds, Query, SliceLimits, SliceOutcome, Subproblem, TaskSolver,
};
use crate::simd::Level;
use crate::sink::BundleSink;
use crate::{BitMatrix, Control, Result, bitset};

/// The number of random attempts to find a typical testor that contains the included columns.
const MAX_RANDOM_ATTEMPTS: usize = 16;
/// The fraction of ones from which a minimization does not test minimality.
const MIN_DENSITY_WITHOUT_MINIMALITY: f64 = 0.3;

/// Enumerates the typical testors of a matrix.
pub struct MmcsSolver {
    pub matrix: SharedMatrix,
    specialization: Specialization,
    requires_minimality: bool,
    level: Level,
}

pub type MmcsTree = ComponentTree<MmcsSolver>;

/// Returns the tree of each of `components`. `query` is in normal form.
pub fn build_mmcs_trees(components: Vec<Component>, query: &Query) -> Result<Vec<MmcsTree>> {
    let (level, work_fraction) = (Level::best()?, 1.0 / components.len() as f64);
    let is_bounded = query.max_size.is_some() || query.costs.is_some();
    let build_tree = |Component { matrix, columns, selected, candidates }| {
        let costs = query.costs.as_ref().map(|costs| columns.project_costs(costs));
        let specialization = Specialization::select(&matrix, is_bounded, costs.as_deref());
        // An included column can be redundant in a set of minimum cost.
        let requires_minimality = !(query.is_minimizing
            && bitset::is_empty(&selected)
            && should_skip_minimality(&matrix, costs.as_deref()));
        let root = Subproblem::new(selected, candidates, work_fraction);
        let solver = MmcsSolver { matrix, specialization, requires_minimality, level };
        ComponentTree::new(solver, columns, root, costs, query)
    };
    Ok(components.into_iter().map(build_tree).collect())
}

/// Returns whether a minimization is faster without the test of minimality.
///
/// With positive costs an optimum is minimal anyway. In a dense matrix the test hardly prunes, and
/// the critical rows are most of the rows that a node copies.
fn should_skip_minimality(matrix: &BitMatrix, costs: Option<&[u128]>) -> bool {
    find_equal_cost(costs).is_some_and(|cost| cost > 0)
        && matrix.compute_density() >= MIN_DENSITY_WITHOUT_MINIMALITY
}

/// Returns a cheap typical testor of `component`, and a lower bound on the minimum cost.
pub fn compute_heuristic_bounds(component: &Component, costs: &[u128]) -> CostBounds {
    let Some(bounds) = compute_bounds(&component.matrix, costs, &component.usable_columns()) else {
        return CostBounds::default();
    };
    let best_testor = if bitset::is_subset(&component.selected, &bounds.testor) {
        Some(bounds.testor)
    } else {
        let mut generator = RandomTestorGenerator::new(component);
        (0..MAX_RANDOM_ATTEMPTS).find_map(|_| generator.generate())
    };
    CostBounds { lower_bound: bounds.lower_bound, best_testor }
}

impl MmcsSolver {
    fn as_instance(&self) -> InstanceView<'_> {
        InstanceView {
            matrix: &self.matrix,
            specialization: &self.specialization,
            requires_minimality: self.requires_minimality,
        }
    }
}

impl TaskSolver for MmcsSolver {
    type Workspace = Workspace;

    fn column_count(&self) -> usize {
        self.matrix.column_count()
    }

    fn setup_work(&self) -> u64 {
        self.as_instance().start_work()
    }

    fn solve<'a>(
        &self,
        workspace: &'a mut Workspace,
        task: &Subproblem,
        limits: SliceLimits<'a>,
        sink: Option<&'a mut dyn BundleSink>,
        _: &Control,
    ) -> SliceOutcome {
        workspace.run(self.level, self.as_instance(), task, limits, sink)
    }

    fn remove_redundant_columns(&self, testor: &mut [u64]) {
        if self.requires_minimality {
            return;
        }
        loop {
            let irredundant = self.matrix.find_irredundant_columns(testor);
            let is_redundant = |&column: &usize| !bitset::contains(&irredundant, column);
            let Some(column) = bitset::iter_set_bits(testor).find(is_redundant) else { return };
            bitset::remove(testor, column);
        }
    }

    fn compute_heuristic_bounds(
        &self,
        root: &Subproblem,
        costs: &[u128],
        _: &Control,
    ) -> Result<CostBounds> {
        let (selected, candidates) = (root.selected.clone(), root.candidates.clone());
        let component = Component::from_matrix(self.matrix.clone(), selected, candidates);
        Ok(compute_heuristic_bounds(&component, costs))
    }
}
