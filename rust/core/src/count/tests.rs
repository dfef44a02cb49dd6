use std::collections::BTreeMap;

use itertools::Itertools;
use num_bigint::BigUint;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::circuit::Gate;
use super::*;
use crate::{Control, Error, bitset};

const MEMORY_LIMIT: u64 = 1 << 28;

/// An instance that owns its data.
struct Case {
    matrix: BitMatrix,
    selected: Vec<u64>,
    candidates: Vec<u64>,
}

impl Case {
    fn new(column_count: usize, rows: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let matrix = BitMatrix::from_rows(column_count, rows);
        Self {
            matrix,
            selected: bitset::empty(column_count),
            candidates: bitset::full(column_count),
        }
    }

    /// Up to 12 columns that are spread over several words, with random constraints. Rows may be
    /// empty, equal or nested.
    fn generate(rng: &mut Pcg64) -> Self {
        let (used_count, stride) = (rng.random_range(1..=12), rng.random_range(1..=20));
        let max_length = rng.random_range(2..=8);
        let generate_row = |_| {
            let length =
                if rng.random_ratio(1, 200) { 0 } else { rng.random_range(2..=max_length) };
            (0..length).map(|_| stride * rng.random_range(0..used_count)).collect()
        };
        let rows: Vec<Vec<usize>> = (0..stride % 16).map(generate_row).collect();
        let mut case = Self::new(stride * used_count, rows);
        case.candidates.fill(0);
        let is_constrained = rng.random_bool(0.5);
        for column in (0..used_count).map(|index| stride * index) {
            match rng.random_range(0..8) {
                0 if is_constrained => bitset::insert(&mut case.selected, column),
                1 if is_constrained => {}
                _ => bitset::insert(&mut case.candidates, column),
            }
        }
        case
    }

    fn build_path(vertex_count: usize) -> Self {
        Self::new(vertex_count, (1..vertex_count).map(|vertex| vec![vertex - 1, vertex]))
    }

    /// The edges of a grid graph.
    fn build_grid(height: usize, width: usize) -> Self {
        let count = height * width;
        let across = (0..count).filter(|v| v % width > 0).map(|v| vec![v - 1, v]);
        Self::new(count, across.chain((width..count).map(|v| vec![v - width, v])))
    }

    fn as_instance(&self) -> Instance<'_> {
        Instance { matrix: &self.matrix, selected: &self.selected, candidates: &self.candidates }
    }

    fn compile_with(&self, mut compiler: Compiler) -> Circuit {
        match compiler.run(self.as_instance(), u64::MAX, &Control::new(None)) {
            Ok(Status::Complete(circuit)) => circuit,
            other => panic!("expected a circuit, got {other:?}"),
        }
    }

    fn compile(&self, purpose: Purpose) -> Circuit {
        self.compile_with(Compiler::new(purpose, MEMORY_LIMIT))
    }

    fn list_by_brute_force(&self) -> Vec<Vec<usize>> {
        let subsets = bitset::iter_set_bits(&self.candidates).powerset();
        let sets =
            subsets.map(|subset| subset.into_iter().chain(bitset::iter_set_bits(&self.selected)));
        let sets = sets.map(|columns| bitset::from_indices(self.matrix.column_count(), columns));
        let testors = sets.filter(|set| self.matrix.is_typical(set));
        testors.map(|set| bitset::iter_set_bits(&set).collect()).sorted().collect()
    }
}

fn list_by_rank(circuit: &Circuit, query: &Query) -> Vec<SampledTestor> {
    let sampler = circuit.build_sampler(query, &Control::new(None)).unwrap();
    (0_u32..).map_while(|rank| sampler.unrank(&rank.into())).sorted().collect()
}

fn draw_testors(sampler: &Sampler, sample_size: usize, rng: &mut Pcg64) -> Vec<SampledTestor> {
    let ranks = draw_distinct_ranks(sampler.count(), sample_size, rng, &Control::new(None));
    ranks.unwrap().iter().map(|rank| sampler.unrank(rank).unwrap()).collect()
}

/// Returns every way to choose a copy of each column of each testor, in ascending order.
fn expand_copies(testors: &[Vec<usize>], multiplicities: &[u64]) -> Vec<SampledTestor> {
    let list_copies = |&column: &usize| (0..multiplicities[column]).map(move |copy| (column, copy));
    let expand = |testor: &Vec<usize>| {
        testor.iter().map(list_copies).multi_cartesian_product().collect_vec()
    };
    testors.iter().flat_map(expand).sorted().collect()
}

#[test]
fn every_purpose_and_cache_size_matches_brute_force() {
    let (mut rng, control) = (Pcg64::seed_from_u64(1), Control::new(None));
    let mut reduced_count = 0;
    for _ in 0..3000 {
        let case = Case::generate(&mut rng);
        let expected =
            expand_copies(&case.list_by_brute_force(), &vec![1; case.matrix.column_count()]);
        for purpose in [Purpose::Count, Purpose::Sample, Purpose::General] {
            let cache_bytes = [0, 200, 1 << 20][rng.random_range(0..3)];
            let circuit = case
                .compile_with(Compiler::new(purpose, MEMORY_LIMIT).with_cache_limit(cache_bytes));
            assert_eq!(circuit.count(&Query::default(), &control), Ok(expected.len().into()));
            if purpose != Purpose::Count {
                assert_eq!(list_by_rank(&circuit, &Query::default()), expected);
            }
            reduced_count += usize::from(!circuit.determined.is_empty());
        }
    }
    assert!(reduced_count > 100, "only {reduced_count} cases have a determined column");
}

#[test]
fn weighted_and_bounded_passes_match_brute_force() {
    let (mut rng, control) = (Pcg64::seed_from_u64(2), Control::new(None));
    for _ in 0..2000 {
        let case = Case::generate(&mut rng);
        let column_count = case.matrix.column_count();
        let multiplicities = (0..column_count).map(|_| rng.random_range(1..=2)).collect_vec();
        let costs = (0..column_count).map(|_| rng.random_range(0..6)).collect_vec();
        let query = Query {
            multiplicities: Some(&multiplicities),
            costs: Some(&costs),
            max_size: rng.random_bool(0.5).then(|| rng.random_range(0..7)),
            max_cost: rng.random_bool(0.5).then(|| rng.random_range(0..16)),
            ..Query::default()
        };
        let sum_costs =
            |testor: &SampledTestor| testor.iter().map(|&(c, _)| costs[c]).sum::<u128>();
        let mut expected = expand_copies(&case.list_by_brute_force(), &multiplicities);
        expected.retain(|testor| query.max_size.is_none_or(|bound| testor.len() <= bound));
        expected.retain(|testor| query.max_cost.is_none_or(|bound| sum_costs(testor) <= bound));
        let mut summary = BTreeMap::new();
        for testor in &expected {
            let empty = (BigUint::ZERO, vec![BigUint::ZERO; column_count]);
            let (count, column_counts) = summary.entry(testor.len()).or_insert(empty);
            *count += 1_u8;
            testor.iter().for_each(|&(column, _)| column_counts[column] += 1_u8);
        }

        let circuit = case.compile(Purpose::General);
        assert_eq!(circuit.count(&query, &control), Ok(expected.len().into()));
        assert_eq!(circuit.summarize(&query, true, &control), Ok(summary));
        assert_eq!(list_by_rank(&circuit, &query), expected);
    }
}

#[test]
fn dense_components_match_brute_force() {
    let (mut rng, control) = (Pcg64::seed_from_u64(6), Control::new(None));
    let mut enumerated_count = 0;
    for _ in 0..40 {
        let mut generate_row =
            |_| (0..14).filter(|_| rng.random_bool(0.4)).chain([14]).collect_vec();
        let mut rows = (0..40).map(&mut generate_row).collect_vec();
        rows.iter_mut().skip(10).for_each(|row| row.truncate(row.len() - 1));
        let mut case = Case::new(15, rows);
        if rng.random() {
            bitset::insert(&mut case.selected, 14);
            bitset::remove(&mut case.candidates, 14);
        }
        let expected = expand_copies(&case.list_by_brute_force(), &[1; 15]);
        assert_eq!(list_by_rank(&case.compile(Purpose::General), &Query::default()), expected);
        let circuit = case.compile(Purpose::Count);
        assert_eq!(circuit.count(&Query::default(), &control), Ok(expected.len().into()));
        let is_enumerated = |gate: &Gate| matches!(gate, Gate::Constant(2..));
        enumerated_count += usize::from(circuit.gates.iter().any(is_enumerated));
    }
    assert!(enumerated_count > 10, "only {enumerated_count} cases have an enumerated component");
}

#[test]
fn long_path_has_padovan_count_and_valid_samples() {
    let (vertex_count, control) = (6000, Control::new(None));
    let mut counts: Vec<BigUint> = [1_u8, 1, 2].map(BigUint::from).into();
    (3..=vertex_count).for_each(|n| counts.push(&counts[n - 2] + &counts[n - 3]));
    let case = Case::build_path(vertex_count);
    let circuit = case.compile(Purpose::Sample);
    let sampler = circuit.build_sampler(&Query::default(), &control).unwrap();
    assert_eq!(sampler.count(), &counts[vertex_count]);
    let testor = draw_testors(&sampler, 1, &mut Pcg64::seed_from_u64(3)).remove(0);
    assert!(
        case.matrix.is_typical(&bitset::from_indices(vertex_count, testor.iter().map(|c| c.0)))
    );
}

#[test]
fn column_counts_past_128_bits_sum_to_total_size() {
    let (circuit, control) = (Case::build_path(400).compile(Purpose::General), Control::new(None));
    let summary = circuit.summarize(&Query::default(), true, &control).unwrap();
    assert!(summary.values().any(|(count, _)| count.bits() > 128));
    for (size, (count, column_counts)) in summary {
        assert_eq!(column_counts.iter().sum::<BigUint>(), count * size);
        assert!(column_counts.iter().eq(column_counts.iter().rev()));
    }
}

#[test]
fn samples_pass_chi_squared_test() {
    // The 0.999 quantile of the chi-squared distribution with 41 degrees of freedom.
    const CRITICAL_VALUE: f64 = 74.74;
    let (case, control) = (Case::build_grid(4, 4), Control::new(None));
    let circuit = case.compile(Purpose::Sample);
    let sampler = circuit.build_sampler(&Query::default(), &control).unwrap();
    let mut rng = Pcg64::seed_from_u64(4);
    let single = (0..42_000).map(|_| draw_testors(&sampler, 1, &mut rng).remove(0)).counts();
    let draw_last = |_| draw_testors(&sampler, 5, &mut rng).remove(4);
    for observed in [single, (0..42_000).map(draw_last).counts()] {
        assert_eq!(observed.len(), 42);
        let statistic: f64 = observed.values().map(|&n| (n as f64 - 1e3).powi(2) / 1e3).sum();
        assert!(statistic < CRITICAL_VALUE, "the statistic is {statistic}");
    }
    let all = draw_testors(&sampler, 100, &mut rng);
    assert_eq!(all.into_iter().sorted().collect_vec(), list_by_rank(&circuit, &Query::default()));
}

#[test]
fn circuit_does_not_depend_on_suspensions() {
    let (case, control, stopped) = (Case::build_grid(6, 9), Control::new(None), Control::new(None));
    stopped.stop();
    let mut compiler = Compiler::new(Purpose::General, MEMORY_LIMIT);
    for round in 1.. {
        assert!(round < 10_000);
        assert_eq!(compiler.run(case.as_instance(), u64::MAX, &stopped), Err(Error::Stopped));
        let work_limit = 30_000 * round;
        if let Ok(Status::Complete(circuit)) =
            compiler.run(case.as_instance(), work_limit, &control)
        {
            assert!(round > 10);
            assert_eq!(circuit, case.compile(Purpose::General));
            break;
        }
        assert!(compiler.work() <= work_limit + 1000);
    }
}

#[test]
fn memory_limits_are_reported() {
    let (case, control) = (Case::build_grid(7, 12), Control::new(None));
    let mut compiler = Compiler::new(Purpose::Count, 100_000);
    for work_limit in [u64::MAX, 0] {
        assert_eq!(compiler.run(case.as_instance(), work_limit, &control), Ok(Status::OutOfMemory));
    }
    let costs = (0..84).map(|column| 1 << column).collect_vec();
    let query = Query {
        costs: Some(&costs),
        max_cost: Some(1 << 83),
        memory_limit: 1 << 23,
        ..Query::default()
    };
    assert_eq!(case.compile(Purpose::General).count(&query, &control), Err(Error::Memory));
}

#[test]
fn work_share_is_small_on_dense_matrix_and_large_on_grid() {
    let (mut rng, control) = (Pcg64::seed_from_u64(5), Control::new(None));
    let dense = Case::new(60, (0..300).map(|_| (0..60).filter(|_| rng.random()).collect()));
    let progress = EnumerationProgress {
        work: 1 << 28,
        testor_count: 1 << 24,
        work_fraction: 0.1,
        is_unbounded: true,
    };
    let mut compiler = Compiler::new(Purpose::Count, MEMORY_LIMIT);
    assert_eq!(compiler.run_beside(dense.as_instance(), progress, &control), Ok(Status::Pending));
    assert!(compiler.work() < progress.work / 50);

    let (grid, mut compiler) =
        (Case::build_grid(8, 20), Compiler::new(Purpose::Count, MEMORY_LIMIT));
    let status = compiler.run_beside(grid.as_instance(), progress, &control);
    assert!(matches!(status, Ok(Status::Complete(_))));
}

#[test]
fn slow_enumeration_increases_the_work_share_only_without_a_bound() {
    let mut rng = Pcg64::seed_from_u64(5);
    let dense = Case::new(60, (0..300).map(|_| (0..60).filter(|_| rng.random()).collect()));
    let work = 1 << 22;
    for is_unbounded in [false, true] {
        let progress =
            EnumerationProgress { work, testor_count: 10, work_fraction: 0.1, is_unbounded };
        let mut compiler = Compiler::new(Purpose::Count, MEMORY_LIMIT);
        let status = compiler.run_beside(dense.as_instance(), progress, &Control::new(None));
        assert_eq!(status, Ok(Status::Pending));
        assert_eq!(compiler.work() > 4 * work, is_unbounded);
    }
}
