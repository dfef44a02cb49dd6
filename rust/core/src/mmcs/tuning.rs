//! The tuning constants of the enumeration kernel.
//!
//! They were chosen with the `count` benchmark suite, except those of the cost bound, which were
//! chosen with the `optimize` suite. They change the speed and the order of the output, never the
//! set of testors. A work unit is about a nanosecond.

use std::ops::RangeInclusive;

// Work accounting, in work units.

/// The fixed work of a node.
pub const NODE_WORK: u64 = 40;
/// The work of a node for each chunk of its rows, and the same once they exceed the cache.
pub const CHUNK_WORK: u64 = 2;
pub const UNCACHED_CHUNK_WORK: u64 = 24;
/// The most chunks, over all planes, that are assumed to fit the cache.
pub const MAX_CACHED_CHUNKS: usize = 1 << 16;
/// The fixed work of a node of the graph search.
pub const GRAPH_NODE_WORK: u64 = 10;
/// The fixed work of a batch, and its work for each chunk of rows and each plane.
pub const BATCH_WORK: u64 = 200;
pub const BATCH_CHUNK_WORK: u64 = 2;
/// The fixed work of a child in the wide search.
pub const WIDE_CHILD_WORK: u64 = 20;
/// The work of deferring a node that is too deep, besides that of restarting it.
pub const DEFERRAL_WORK: u64 = 1600;

// Splitting a search into slices.

/// The depth in nodes at which a subtree is deferred, which bounds the stack.
pub const MAX_DEPTH: usize = 96;
/// The number of levels of row lists that may be in use whatever their size.
pub const UNBOUNDED_LEVELS: usize = 4;
/// The number of row chunks in all other levels at which a subtree is deferred.
pub const MAX_LEVEL_CHUNKS: usize = 1 << 19;
/// The most work units of output that eight children may produce without being deferred.
pub const MAX_OUTPUT_WORK: u64 = 1 << 21;
/// A node may exceed the budget until its own work is the budget divided by this.
pub const OVERRUN_DIVISOR: u64 = 4;
/// A batch search may continue until its own work is this many budgets, since it has many nodes
/// to defer.
pub const BATCH_OVERRUN_FACTOR: u64 = 3;
/// The most subproblems into which the remaining children of a node are split.
pub const MAX_CHILD_RANGES: usize = 8;
/// A range of children should take at least this many times the work of starting a slice.
pub const MIN_RANGE_START_COSTS: u64 = 4;
/// The number of subproblems that are split off a chain of nodes.
pub const CHAIN_SPLIT_COUNT: usize = 24;
/// A chain is split if its side branches take this many times the work of starting a slice,
/// plus the budget divided by the same number.
pub const CHAIN_SPLIT_FACTOR: u64 = 8;
/// It is not split if starting a slice takes more work, since that would delay a stop request.
pub const CHAIN_SPLIT_MAX_START_WORK: u64 = 1 << 21;
/// The assumed number of columns in a testor, for estimating work fractions.
pub const ASSUMED_TESTOR_SIZE: f64 = 6.0;
/// The range of the estimated fraction of a node's testors that contain one given candidate.
pub const COLUMN_FREQUENCY_RANGE: RangeInclusive<f64> = 0.02..=0.4;

// Branching.

/// Children are ordered by coverage if there are this many uncovered rows for each child.
pub const MIN_ROWS_PER_ORDERED_CHILD: usize = 2;
/// The most ordered children that are visited in reverse, so that the largest is last.
pub const MAX_REVERSED_CHILDREN: usize = 3;
/// The most chunks of uncovered rows in which the lookahead checks for rows without candidates.
pub const MAX_FEASIBILITY_CHECK_CHUNKS: usize = 4;
/// The number of chunks in a list above which filtering skips chunks with no kept row.
pub const MIN_SKIPPING_CHUNKS: usize = 64;
/// The number of chunks that a single child intersects between two tests for an empty result.
pub const CHUNKS_PER_EMPTY_TEST: usize = 4;
/// The number of words that the output buffer collects before it calls the sink.
pub const OUTPUT_BATCH_WORDS: usize = 1024;

// Selecting a column in place.

/// The fewest chunks, over all planes, for which editing is faster than copying.
pub const IN_PLACE_MIN_CHUNKS: usize = 512;
/// The column must cover at most one in this many rows.
pub const IN_PLACE_ROWS_PER_COVERED_ROW: usize = 24;
/// Only a copy discards unnecessary lists, so one is forced after this many new lists.
pub const IN_PLACE_LISTS_PER_COPY: usize = 16;

// Truth tables.

/// The number of candidates for which a truth table is always faster than branching.
pub const TRUTH_TABLE_BASE_CANDIDATES: usize = 11;
/// The number of uncovered rows that justifies one more candidate, which doubles the table.
pub const ROWS_PER_EXTRA_CANDIDATE: usize = 3;
/// The most candidates for which a truth table is faster than the batch search.
pub const TRUTH_TABLE_PREFERRED_CANDIDATES: usize = 13;
/// The fewest further columns for which a table of all subsets is faster than branching.
pub const TRUTH_TABLE_MIN_SIZE: usize = 4;
/// The most candidates in a truth table.
pub const TRUTH_TABLE_MAX_CANDIDATES: usize = 16;

// The batch search.

/// The least mean number of candidates per uncovered row. Below it, unit propagation is faster.
pub const BATCH_MIN_ROW_SIZE: f64 = 2.2;
/// Branching down to truth tables is faster with more uncovered rows than this, if the node has at
/// most these candidates and this fraction of ones.
pub const BATCH_TALL_ROWS: usize = 64;
pub const BATCH_TALL_MAX_CANDIDATES: usize = 28;
pub const BATCH_TALL_MAX_DENSITY: f64 = 0.7;
/// The cost of a batch, in chunks of critical rows: its fixed part, and the addition for a chunk of
/// uncovered rows.
pub const BATCH_FIXED_CHUNKS: usize = 30;
pub const BATCH_UNCOVERED_WEIGHT: usize = 5;
/// The limit on that cost times the estimated number of nodes below a child.
pub const BATCH_MAX_COST: f64 = 33_000.0;
/// The work units for each unit of that product, each child and each candidate.
pub const BATCH_WORK_PER_COST: f64 = 1.0 / 128.0;
/// The most further columns for which the batch search beats pruning by a lower bound.
pub const BATCH_BOUNDED_MAX_SIZE: usize = 4;

// The wide search.

/// The fewest columns and rows for which filtering row indices is faster than filtering rows.
pub const WIDE_MIN_COLUMNS: usize = 129;
pub const WIDE_MIN_ROWS: usize = 160;
/// The fewest columns for which it is faster under a bound, with any number of rows.
pub const WIDE_MIN_BOUNDED_COLUMNS: usize = 1024;
/// The fraction of ones above which the tree is shallow enough.
pub const WIDE_MIN_DENSITY: f64 = 0.4;
/// The number of selected columns at which a subtree continues in the general search.
pub const WIDE_MAX_SELECTED: usize = 10;
/// So does a subtree whose candidates fit the batch search, if it has this many uncovered rows.
pub const WIDE_HANDOFF_MIN_ROWS: usize = 3;

// The cost bound.

/// The fewest further columns for which the Lagrangian bound is computed.
pub const LAGRANGIAN_MIN_REMAINING_SIZE: usize = 3;
/// The most ones in the uncovered rows for which it is computed, which keeps a slice short.
pub const LAGRANGIAN_MAX_ONES: usize = 1 << 18;
/// The number of subgradient steps when some rows have no multiplier yet.
pub const COLD_START_STEPS: usize = 120;
/// The number of subgradient steps when all rows have a multiplier from a nearby node.
pub const WARM_START_STEPS: usize = 24;
/// The factor on the step size after a step that improved the bound.
pub const STEP_SIZE_GROWTH: f64 = 1.05;
/// The factor on the step size after a step that did not.
pub const STEP_SIZE_DECAY: f64 = 0.9;
/// The bound that the steps aim for, as a multiple of the cost budget.
pub const TARGET_BOUND_FACTOR: f64 = 1.05;
/// The weight of the previous direction in the next one, which damps oscillation.
pub const SUBGRADIENT_MOMENTUM: f64 = 0.7;
/// The fraction of the cost budget that the bound must reach to avoid an early exit: at the first
/// step, and at most.
pub const EARLY_EXIT_FRACTIONS: RangeInclusive<f64> = 0.6..=0.95;
/// The increase of that fraction with each step.
pub const EARLY_EXIT_FRACTION_PER_STEP: f64 = 0.012;
