//! Pruning of a node by the bounds on size and cost.

use itertools::Itertools;

use super::heuristics::iter_subset_counts;
use super::lagrangian::LagrangianBound;
use super::row_lists::RowLists;
use super::tuning;
use crate::bitset;

/// The most that the further columns of a node may add.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub size: usize,
    /// In the unit of [`CostBound::float_costs`].
    pub cost: f64,
}

impl Allowance {
    /// Returns the allowance of `size` columns of equal cost.
    #[inline(always)]
    pub fn from_size(size: usize) -> Self {
        Self { size, cost: size as f64 }
    }
}

/// Returns the cost that all columns share, which is 1 without `costs`.
pub fn find_equal_cost(costs: Option<&[u128]>) -> Option<u128> {
    costs.map_or(Some(1), |costs| costs.iter().copied().all_equal_value().ok())
}

pub struct CostBound<'a> {
    /// `None` if every column costs `equal_cost`, in which case columns may be renumbered.
    costs: Option<&'a [u128]>,
    equal_cost: u128,
    /// Whether the lower bound may stop early. An optimization depends on it, so it never does.
    early_exit: bool,
    /// The costs for the lower bound, which tolerates their rounding. All are 1 if they are equal.
    pub float_costs: Vec<f64>,
    lagrangian: &'a mut LagrangianBound,
}

impl<'a> CostBound<'a> {
    pub fn new(
        column_count: usize,
        costs: Option<&'a [u128]>,
        lagrangian: &'a mut LagrangianBound,
    ) -> Self {
        let early_exit = costs.is_none();
        let equal_cost = find_equal_cost(costs);
        let costs = costs.filter(|_| equal_cost.is_none());
        let float_costs = match costs {
            Some(costs) => costs.iter().map(|&cost| cost as f64).collect(),
            None => vec![1.0; column_count],
        };
        lagrangian.reset();
        Self { costs, equal_cost: equal_cost.unwrap_or(1), early_exit, float_costs, lagrangian }
    }

    #[inline(always)]
    pub fn has_equal_costs(&self) -> bool {
        self.costs.is_none()
    }

    /// Returns the cost of `selected`. `size` also counts the columns that a renumbering removed.
    pub fn sum_costs(&self, selected: &[u64], size: usize) -> u128 {
        match self.costs {
            Some(costs) => bitset::iter_set_bits(selected).map(|column| costs[column]).sum(),
            None => size as u128 * self.equal_cost,
        }
    }

    /// For a node that needs at least two more columns, removes the candidates that would exceed
    /// `budget`, and returns the node's allowance.
    pub fn prune_by_budget(
        &self,
        candidates: &mut [u64],
        remaining_size: usize,
        budget: u128,
    ) -> Allowance {
        let count_affordable = |cost: u128| {
            budget.checked_div(cost).unwrap_or(u128::MAX).min(remaining_size as u128) as usize
        };
        let Some(costs) = self.costs else {
            return Allowance::from_size(count_affordable(self.equal_cost));
        };
        let min_cost = bitset::iter_set_bits(candidates).map(|c| costs[c]).min().unwrap_or(1);
        bitset::retain(candidates, |column| costs[column] + min_cost <= budget);
        Allowance { size: count_affordable(min_cost), cost: budget as f64 }
    }

    /// Removes candidates by the Lagrangian bound if that is likely to save time, and returns the
    /// work done. `min_row_size` is the least number of candidates in an uncovered row.
    pub fn prune_by_bound(
        &mut self,
        lists: &RowLists,
        candidates: &mut [u64],
        min_row_size: usize,
        allowance: Allowance,
    ) -> u64 {
        let (candidate_count, row_count) = (bitset::count(candidates), lists.uncovered_row_count());
        // The size of the subtree is estimated as the square root of the number of small subsets.
        let bound_work_in_nodes = (row_count * min_row_size) as f64;
        let max_size = allowance.size.min(row_count).min(candidate_count / 2);
        let mut subset_counts = iter_subset_counts(candidate_count).take(max_size);
        if allowance.size < tuning::LAGRANGIAN_MIN_REMAINING_SIZE
            || !subset_counts.any(|count| count > bound_work_in_nodes * bound_work_in_nodes)
        {
            return 0;
        }
        // A fraction `1 / min_row_size` of every candidate covers all rows, which caps the bound.
        let total_cost: f64 = bitset::iter_set_bits(candidates).map(|c| self.float_costs[c]).sum();
        if total_cost / min_row_size as f64 <= allowance.cost
            || self.has_equal_costs() && row_count <= allowance.size
        {
            return 0;
        }
        self.lagrangian.prune(lists, candidates, &self.float_costs, allowance.cost, self.early_exit)
    }
}
