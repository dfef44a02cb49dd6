//! Compares every kernel with Berge's algorithm, with slices so short that they end at any node.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::{BlockMatrix, Graph, InstanceView, SliceLimits, Specialization, Subproblem, Workspace};
use crate::sets::SetList;
use crate::simd::Level;
use crate::{BitMatrix, bitset};

/// Extends the typical testors of the first rows by one row at a time.
fn enumerate_by_berge(rows: &[Vec<usize>]) -> BTreeSet<Vec<usize>> {
    let mut testors = BTreeSet::from([Vec::new()]);
    for (seen, row) in rows.iter().enumerate() {
        let hits = |row: &[usize], set: &[usize]| row.iter().filter(|c| set.contains(c)).count();
        let (hit, missed): (BTreeSet<_>, _) =
            testors.into_iter().partition(|set| hits(row, set) > 0);
        testors = hit;
        for (set, &column) in missed.iter().flat_map(|set| row.iter().map(move |c| (set, c))) {
            let mut set = [&set[..], &[column]].concat();
            set.sort_unstable();
            let has_critical_row =
                |c| rows[..=seen].iter().any(|row| row.contains(c) && hits(row, &set) == 1);
            if set.iter().all(has_critical_row) {
                testors.insert(set);
            }
        }
    }
    testors
}

/// Returns the testors in output order, with a budget of `work` for each slice.
fn enumerate_in_slices(
    level: Level,
    instance: InstanceView,
    max_size: usize,
    work: u64,
) -> Vec<Vec<usize>> {
    let columns = instance.matrix.column_count();
    let root = Subproblem::new(bitset::empty(columns), bitset::full(columns), 1.0);
    let (mut pending, mut workspace, mut sets) =
        (vec![root], Workspace::default(), SetList::new(columns));
    let mut counted = 0;
    while let Some(subproblem) = pending.pop() {
        let limits = SliceLimits { max_size, costs: None, work };
        let outcome = workspace.run(level, instance, &subproblem, limits, Some(&mut sets));
        assert!(
            outcome.deferred.iter().map(|deferred| deferred.work_fraction).sum::<f64>()
                <= subproblem.work_fraction * 1.001
        );
        counted += outcome.found;
        pending.extend(outcome.deferred.into_iter().rev());
    }
    assert_eq!(counted, sets.len() as u64);
    sets.iter().map(|set| bitset::iter_set_bits(set).collect()).collect()
}

#[test]
fn every_kernel_finds_the_same_testors_in_the_same_order() {
    let mut random = Pcg64::seed_from_u64(1);
    // Rows, columns in use, and ones in a row.
    let shapes = [
        (6, 9, 3),
        (40, 14, 4),
        (70, 19, 7),
        (12, 24, 4),
        (9, 66, 40),
        (4, 150, 70),
        (150, 20, 2),
        (200, 70, 64),
        (150, 13, 6),
        (24, 20, 10),
        (6, 46, 28),
        (7, 90, 70),
        (40, 126, 118),
    ];
    for (rows, used, ones) in shapes {
        for columns in
            [used, 31, 64, 65, 128, 129, 200, 513, 1100].into_iter().filter(|&n| n >= used)
        {
            let mut indices: Vec<usize> = (0..columns).collect();
            indices.shuffle(&mut random);
            let mut row = || {
                indices[..used].shuffle(&mut random);
                indices[..ones + random.random_range(0..2)].to_vec()
            };
            let rows: Vec<Vec<usize>> = (0..rows).map(|_| row()).collect();
            let matrix = BitMatrix::from_rows(columns, rows.iter().map(|row| row.iter().copied()));
            let all = enumerate_by_berge(&rows);
            let wide =
                BlockMatrix::new(&matrix).filter(|_| columns > 128).map(Specialization::Wide);
            let specializations: Vec<_> = wide.into_iter().chain([Specialization::None]).collect();
            let mean_size = all.iter().map(Vec::len).sum::<usize>() / all.len();
            for (max_size, work) in [(columns, u64::MAX / 2), (columns, 0), (mean_size, 500)] {
                let expected: Vec<_> =
                    all.iter().filter(|set| set.len() <= max_size).cloned().collect();
                for specialization in &specializations {
                    let instance =
                        InstanceView { specialization, ..InstanceView::from_matrix(&matrix) };
                    let levels = Level::available().into_iter();
                    let mut found: Vec<_> =
                        levels.map(|l| enumerate_in_slices(l, instance, max_size, work)).collect();
                    found.dedup();
                    assert_eq!(found.len(), 1, "kernels differ on {rows:?}");
                    found[0].sort();
                    assert!(
                        found[0] == expected,
                        "wrong at work {work} and size {max_size} on {rows:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn graph_search_matches_the_general_search() {
    let mut random = Pcg64::seed_from_u64(2);
    for (columns, density) in [(9, 0.9), (24, 0.3), (64, 0.5), (65, 0.8), (128, 0.9), (200, 0.9)] {
        for unit_row_count in [0, 3] {
            let pairs = (0..columns).flat_map(|a| (0..a).map(move |b| vec![a, b]));
            let edges = pairs.filter(|_| random.random_bool(density));
            let matrix =
                BitMatrix::from_rows(columns, edges.chain((0..unit_row_count).map(|a| vec![a])));
            let graph = Specialization::Graph(Graph::from_matrix(&matrix).unwrap());
            let general = InstanceView::from_matrix(&matrix);
            let mut expected =
                enumerate_in_slices(Level::best().unwrap(), general, columns, u64::MAX / 2);
            expected.sort();
            for (level, work) in Level::available().into_iter().zip([0, 300, u64::MAX / 2]) {
                let mut found = enumerate_in_slices(
                    level,
                    InstanceView { specialization: &graph, ..general },
                    columns,
                    work,
                );
                found.sort();
                assert!(found == expected, "wrong at work {work} on {columns} columns");
            }
        }
    }
}
