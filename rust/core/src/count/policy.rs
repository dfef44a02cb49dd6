//! How much work the compiler may do while the enumeration runs on the same matrix.
//!
//! Neither engine's total can be predicted, so both run until one finishes. The compiler's share
//! grows with the evidence that the matrix has structure. All inputs are counted work.

use crate::{BitMatrix, bitset};

// A share is the compiler's work per unit of the enumeration's.
/// Without evidence of structure.
const BASE_SHARE: f64 = 0.012;
/// While the compiler examines a dense matrix that the enumeration finds hard.
const PROBE_SHARE: f64 = 0.5;
/// While it examines a sparse matrix, and once the enumeration is probably half done.
const EQUAL_SHARE: f64 = 1.0;
/// Once it has found a narrow order or compressible rows, and while it examines a tall matrix.
const STRUCTURED_SHARE: f64 = 4.0;
/// While it is the faster engine, and at most for a slow enumeration.
const LEADING_SHARE: f64 = 16.0;
/// The most work that is granted only because the enumeration is slow.
const MAX_PROBE_WORK: f64 = 2e8;
/// Until the enumeration has done this much work, the compiler gets at most `SHORT_OVERHEAD` of the
/// enumeration's predicted total. Later, an enumeration that has not ended was mispredicted.
const MAX_SHORT_WORK: u64 = 16_000_000;
const SHORT_OVERHEAD: f64 = 0.3;
/// The work that the enumeration does alone for each row. Building the root state takes about that
/// long, and a tall matrix with few testors is enumerated sooner.
const HEAD_START_WORK_PER_ROW: u64 = 1000;
/// An enumeration that needs more work per testor than this spends it on dead ends or long lists.
const SLOW_WORK_PER_TESTOR: u64 = 1000;
/// From this multiple of that work, an enumeration without a bound indicates structure.
const MIN_SLOWDOWN: f64 = 2.0;
/// Few testors for this many rows per column suggest that the rows are compressible.
const TALL_ROWS_PER_COLUMN: usize = 256;
/// A matrix is sparse if at most one in this many cells is 1.
const SPARSE_CELLS_PER_ENTRY: usize = 10;
/// The number of rows from which the density is estimated.
const DENSITY_SAMPLE_ROWS: usize = 32;
/// The compiler leads if it covers this many times as many sets per unit of work as the enumeration.
const MIN_LEAD: f64 = 2.0;

/// The totals of the enumeration that runs beside the compiler.
#[derive(Debug, Clone, Copy, Default)]
pub struct EnumerationProgress {
    pub work: u64,
    pub testor_count: u64,
    /// The estimated fraction of the enumeration that is done, from 0 to 1.
    pub work_fraction: f64,
    /// Whether `testor_count` includes every testor, without a bound on size or cost.
    pub is_unbounded: bool,
}

/// What the compiler has learned about the matrix.
#[derive(Debug, Clone, Copy)]
pub enum Evidence {
    /// The root state is not built yet.
    Unknown,
    Searching {
        /// Whether the branching order is narrow, or the rows are compressible.
        is_structured: bool,
        /// The solutions of the largest finished subproblem, per unit of the compiler's work.
        sets_per_work: f64,
    },
}

/// Returns the total work that the compiler may have done at this point of the enumeration.
pub fn compute_work_limit(
    matrix: &BitMatrix,
    evidence: Evidence,
    progress: EnumerationProgress,
) -> u64 {
    let work = progress.work as f64;
    let granted = match evidence {
        Evidence::Unknown => {
            let is_slow = progress.work / SLOW_WORK_PER_TESTOR > progress.testor_count;
            let is_tall = matrix.row_count() >= TALL_ROWS_PER_COLUMN * matrix.column_count();
            let head_start = HEAD_START_WORK_PER_ROW * matrix.row_count() as u64;
            let late_work = progress.work.saturating_sub(head_start) as f64;
            match (is_sparse(matrix), is_slow) {
                (_, true) if is_tall => STRUCTURED_SHARE * work,
                (true, _) => EQUAL_SHARE * late_work,
                (false, true) => (PROBE_SHARE * late_work).min(MAX_PROBE_WORK),
                (false, false) => 0.0,
            }
        }
        Evidence::Searching { is_structured, sets_per_work } => {
            // Under a bound on size or cost the enumeration reports few testors, but may be near
            // its end. It keeps an equal share once that is likely.
            let remaining_ratio = (1.0 - progress.work_fraction) / progress.work_fraction.max(1e-9);
            let testor_count =
                (progress.testor_count as f64).max(work / SLOW_WORK_PER_TESTOR as f64);
            if sets_per_work * work > MIN_LEAD * testor_count {
                remaining_ratio.clamp(EQUAL_SHARE, LEADING_SHARE) * work
            } else if is_structured {
                remaining_ratio.clamp(EQUAL_SHARE, STRUCTURED_SHARE) * work
            } else {
                0.0
            }
        }
    };
    let max_granted = match progress.work < MAX_SHORT_WORK {
        true => SHORT_OVERHEAD * work / progress.work_fraction.max(f64::MIN_POSITIVE),
        false => f64::INFINITY,
    };
    granted.min(max_granted).max(compute_min_work(progress)) as u64
}

/// Returns the work that is granted whatever the compiler has learned.
///
/// Without a bound, the enumeration of a random matrix or a real table is not slow, whereas that of
/// a product construction is slower by orders of magnitude. The share grows with that factor.
fn compute_min_work(progress: EnumerationProgress) -> f64 {
    let work = progress.work as f64;
    let slowdown = work / (SLOW_WORK_PER_TESTOR as f64 * (progress.testor_count as f64 + 1.0));
    let share = if progress.is_unbounded && slowdown > MIN_SLOWDOWN { slowdown } else { 0.0 };
    (share.min(LEADING_SHARE) * work).min(MAX_PROBE_WORK).max(BASE_SHARE * work)
}

/// Returns whether at most 1 in `SPARSE_CELLS_PER_ENTRY` cells of a sample of rows is 1.
fn is_sparse(matrix: &BitMatrix) -> bool {
    let sample = matrix.iter().step_by(matrix.row_count().div_ceil(DENSITY_SAMPLE_ROWS).max(1));
    let cell_count = sample.len() * matrix.column_count();
    SPARSE_CELLS_PER_ENTRY * sample.map(bitset::count).sum::<usize>() <= cell_count
}
