//! Connected components of the graph in which two columns are adjacent if they share a row.

use super::ColumnMap;
use crate::{BitMatrix, Control, Result, bitset};

/// The column classes of one component.
pub struct ClassGroup {
    pub classes: Vec<usize>,
    /// Whether this is the one group of all classes that share no row with another class.
    pub is_isolated: bool,
}

/// Groups `classes` by connected component, in the order of each group's first class.
pub fn group_connected_classes(
    matrix: &BitMatrix,
    transposed: &BitMatrix,
    classes: &[Vec<usize>],
    control: &Control,
) -> Result<Vec<ClassGroup>> {
    let representatives = classes.iter().map(|members| members[0]);
    let mut traversal = Traversal {
        matrix,
        transposed,
        unvisited_columns: bitset::from_indices(matrix.column_count(), representatives.clone()),
        unvisited_rows: bitset::full(matrix.row_count()),
        rows: bitset::empty(matrix.row_count()),
        neighbors: bitset::empty(matrix.column_count()),
    };
    let find_class = |column| classes.partition_point(|members| members[0] < column);
    let (mut groups, mut isolated_classes) = (Vec::new(), Vec::new());
    for column in representatives {
        match traversal.visit_component(column, control)?[..] {
            [] => {}
            [column] => isolated_classes.push(find_class(column)),
            ref columns => {
                let classes = columns.iter().copied().map(find_class).collect();
                groups.push(ClassGroup { classes, is_isolated: false });
            }
        }
    }
    if !isolated_classes.is_empty() {
        groups.push(ClassGroup { classes: isolated_classes, is_isolated: true });
    }
    groups.sort_by_key(|group| group.classes[0]);
    Ok(groups)
}

/// A depth-first search over columns and rows, which ends once it has reached every column.
struct Traversal<'a> {
    matrix: &'a BitMatrix,
    transposed: &'a BitMatrix,
    unvisited_columns: Vec<u64>,
    unvisited_rows: Vec<u64>,
    /// The new rows of the current column, and their columns.
    rows: Vec<u64>,
    neighbors: Vec<u64>,
}

impl Traversal<'_> {
    /// Returns the sorted columns that are connected to `start`, or none if it was visited.
    fn visit_component(&mut self, start: usize, control: &Control) -> Result<Vec<usize>> {
        if !bitset::contains(&self.unvisited_columns, start) {
            return Ok(Vec::new());
        }
        bitset::remove(&mut self.unvisited_columns, start);
        let (mut columns, mut pending) = (vec![start], vec![start]);
        while let Some(column) = pending.pop()
            && !bitset::is_empty(&self.unvisited_columns)
        {
            control.check()?;
            self.neighbors.fill(0);
            self.rows.copy_from_slice(self.transposed.row(column));
            bitset::intersect_with(&mut self.rows, &self.unvisited_rows);
            bitset::subtract(&mut self.unvisited_rows, &self.rows);
            for row in bitset::iter_set_bits(&self.rows) {
                bitset::union_with(&mut self.neighbors, self.matrix.row(row));
            }
            bitset::intersect_with(&mut self.neighbors, &self.unvisited_columns);
            bitset::subtract(&mut self.unvisited_columns, &self.neighbors);
            let old_count = columns.len();
            columns.extend(bitset::iter_set_bits(&self.neighbors));
            pending.extend_from_slice(&columns[old_count..]);
        }
        columns.sort_unstable();
        Ok(columns)
    }
}

/// Returns the representatives of `columns`, restricted to the rows in which one of them has a 1.
pub fn extract_submatrix(transposed: &BitMatrix, columns: &ColumnMap) -> BitMatrix {
    let column_sets =
        (0..columns.column_count()).map(|column| transposed.row(columns.representative(column)));
    let mut rows = bitset::empty(transposed.column_count());
    column_sets.clone().for_each(|column| bitset::union_with(&mut rows, column));
    let rows: Vec<usize> = bitset::iter_set_bits(&rows).collect();
    let mut submatrix = BitMatrix::new(rows.len());
    for column in column_sets {
        if rows.len() == transposed.column_count() {
            submatrix.push(column);
        } else {
            submatrix.push_indices(
                (0..rows.len()).filter(|&index| bitset::contains(column, rows[index])),
            );
        }
    }
    submatrix.transpose()
}
