//! Detection of duplicate columns.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Component, PreprocessOptions};
use crate::{BitMatrix, bitset};

/// Returns the columns that can occur in a testor, grouped into classes of duplicates.
///
/// Classes are ordered by their first member. Each has one member unless merging reaches
/// `options.min_merge_ratio`. A selected column is never merged.
pub fn find_column_classes(
    component: &Component,
    transposed: &BitMatrix,
    options: &PreprocessOptions,
) -> Vec<Vec<usize>> {
    let is_selected = |column| bitset::contains(&component.selected, column);
    let is_nonempty_candidate = |column| {
        bitset::contains(&component.candidates, column) && !bitset::is_empty(transposed.row(column))
    };
    let columns: Vec<usize> = (0..transposed.row_count())
        .filter(|&column| is_selected(column) || is_nonempty_candidate(column))
        .collect();
    if let Some(min_ratio) = options.min_merge_ratio {
        // Growing the map would hash the long columns again.
        let mut class_indices = FxHashMap::with_capacity_and_hasher(columns.len(), FxBuildHasher);
        let mut classes = Vec::<Vec<usize>>::new();
        for &column in &columns {
            let cost = options.costs.map(|costs| costs[column]);
            let key = (transposed.row(column), cost, is_selected(column).then_some(column));
            let class = *class_indices.entry(key).or_insert(classes.len());
            classes.resize_with(class_indices.len(), Vec::new);
            classes[class].push(column);
        }
        if columns.len() as f64 > min_ratio * classes.len() as f64 {
            return classes;
        }
    }
    columns.into_iter().map(|column| vec![column]).collect()
}
