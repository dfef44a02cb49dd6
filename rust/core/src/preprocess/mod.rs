//! Decomposition of a matrix before the search: duplicate columns and connected components.
//!
//! A typical testor contains at most one column of each class of duplicates, and the members of a
//! class are interchangeable. It is also the union of one typical testor of each connected
//! component. So each component is searched separately, with one column per class.
//!
//! Version-1 checkpoints identify their tasks by this decomposition. A change to its result
//! invalidates them.

mod column_map;
mod components;
mod duplicate_columns;
mod fixed_columns;

use std::ops::Deref;
use std::sync::Arc;

pub use self::column_map::ColumnMap;
use self::components::ClassGroup;
pub use self::fixed_columns::fix_columns;
use crate::{BitMatrix, Control, Result, bitset};

/// The size, in words, above which a decomposition takes long enough to need interruption.
const MIN_INTERRUPTIBLE_WORDS: usize = 1 << 20;

/// A matrix that several searches read: a basic matrix, or a component of one.
pub type SharedMatrix = Arc<dyn Deref<Target = BitMatrix> + Send + Sync>;

/// A submatrix that is searched separately, with the constraints on its columns.
#[derive(Clone)]
pub struct Component {
    pub matrix: SharedMatrix,
    pub columns: ColumnMap,
    /// The columns that every testor must contain.
    pub selected: Vec<u64>,
    /// The other columns that a testor may contain.
    pub candidates: Vec<u64>,
}

/// The transformations that [`Component::decompose`] may apply.
#[derive(Debug, Clone, Copy)]
pub struct PreprocessOptions<'a> {
    /// Duplicates are merged if the ratio of columns to classes exceeds this. `None` never merges.
    pub min_merge_ratio: Option<f64>,
    pub splits_components: bool,
    /// Columns with different costs are not duplicates.
    pub costs: Option<&'a [u128]>,
}

impl PreprocessOptions<'_> {
    /// Splits components, and leaves duplicate columns as they are.
    pub const SPLIT_ONLY: Self =
        Self { min_merge_ratio: None, splits_components: true, costs: None };
}

impl Component {
    /// Returns all of `matrix` as one component.
    pub fn from_matrix(matrix: SharedMatrix, selected: Vec<u64>, candidates: Vec<u64>) -> Self {
        let columns = ColumnMap::identity(matrix.column_count());
        Self { matrix, columns, selected, candidates }
    }

    /// Returns the selected and the candidate columns together.
    pub fn usable_columns(&self) -> Vec<u64> {
        let mut usable = self.candidates.clone();
        bitset::union_with(&mut usable, &self.selected);
        usable
    }

    /// Returns the components, ordered by their first column and mapped to the columns of `self`.
    ///
    /// If neither transformation would save work, the only component is `self`.
    pub fn decompose(&self, options: &PreprocessOptions, control: &Control) -> Result<Vec<Self>> {
        let is_disabled = options.min_merge_ratio.is_none() && !options.splits_components;
        if is_disabled || !self.matrix.is_testor(&self.usable_columns()) {
            return Ok(vec![self.clone()]);
        }
        let is_long = self.matrix.as_words().len() > MIN_INTERRUPTIBLE_WORDS;
        control.run_in_pool_if(is_long, || {
            let transposed = match is_long {
                true => self.matrix.transpose_in_parallel(control)?,
                false => self.matrix.transpose(),
            };
            self.merge_and_split(&transposed, options, control)
        })
    }

    /// Merges duplicate columns and splits into connected components, as `options` permit.
    fn merge_and_split(
        &self,
        transposed: &BitMatrix,
        options: &PreprocessOptions,
        control: &Control,
    ) -> Result<Vec<Self>> {
        control.check()?;
        let classes = duplicate_columns::find_column_classes(self, transposed, options);
        let groups = if options.splits_components {
            components::group_connected_classes(&self.matrix, transposed, &classes, control)?
        } else {
            vec![ClassGroup { classes: (0..classes.len()).collect(), is_isolated: false }]
        };
        let is_merged = classes.iter().any(|members| members.len() > 1);
        let is_split = groups.iter().filter(|group| !group.is_isolated).count() > 1;
        if !is_merged && !is_split {
            return Ok(vec![self.clone()]);
        }
        let build_component = |group: ClassGroup| {
            control.check()?;
            let members = group.classes.iter().map(|&class| classes[class].clone()).collect();
            Ok(self.extract_component(transposed, ColumnMap::from_classes(members)))
        };
        groups.into_iter().map(build_component).collect()
    }

    /// Returns the subproblem on `columns`. `transposed` is the transpose of this matrix.
    fn extract_component(&self, transposed: &BitMatrix, columns: ColumnMap) -> Self {
        Self {
            matrix: Arc::new(Box::new(components::extract_submatrix(transposed, &columns))),
            selected: columns.project_set(&self.selected),
            candidates: columns.project_set(&self.candidates),
            columns,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decompose(rows: &[&[usize]], options: &PreprocessOptions) -> Vec<Vec<Vec<usize>>> {
        let matrix = BitMatrix::from_rows(7, rows.iter().map(|row| row.iter().copied()));
        let root =
            Component::from_matrix(Arc::new(Box::new(matrix)), bitset::empty(7), bitset::full(7));
        let list_classes = |Component { columns, .. }| {
            (0..columns.column_count()).map(|column| columns.members(column).to_vec()).collect()
        };
        root.decompose(options, &Control::default())
            .unwrap()
            .into_iter()
            .map(list_classes)
            .collect()
    }

    #[test]
    fn split_groups_isolated_columns_and_drops_empty_ones() {
        assert_eq!(
            decompose(&[&[0, 4], &[1], &[2, 5], &[6]], &PreprocessOptions::SPLIT_ONLY),
            [[[0], [4]], [[1], [6]], [[2], [5]]]
        );
    }

    #[test]
    fn duplicate_columns_merge_only_at_equal_cost() {
        let costs = [1, 1, 2, 1, 1, 1, 1];
        let options = PreprocessOptions {
            min_merge_ratio: Some(1.0),
            splits_components: false,
            costs: Some(&costs),
        };
        assert_eq!(
            decompose(&[&[0, 1, 2], &[3, 4]], &options),
            [[vec![0, 1], vec![2], vec![3, 4]]]
        );
    }
}
