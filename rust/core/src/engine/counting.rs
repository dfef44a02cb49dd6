//! Counts with two engines at once: the tree search, and the component-caching counter.
//!
//! After a slice, a pool thread gives the counter of the slice's component its share of the work.
//! Whichever engine finishes a component first provides its histogram. The counter has no state to
//! save: a checkpoint contains the tasks of the tree search, or the finished histogram.

use std::sync::Mutex;

use num_bigint::BigUint;

use super::compilation::{build_circuit_query, is_unweighted, to_instance};
use super::mmcs_solver::{MmcsSolver, MmcsTree};
use super::seeded::is_sparse;
use super::{Algorithm, EngineOptions};
use crate::control::lock;
use crate::count::{Circuit, Compiler, EnumerationProgress, Purpose, Status};
use crate::search::{
    ComponentAction, ComponentTotals, Enumerator, Progress, ResultDetail, Resumable, Statistics,
    Summary, TreeSearch,
};
use crate::sets::SetList;
use crate::sink::{Histogram, SizeCounts};
use crate::{Control, Error, Result};

/// The work of the tree search on a component, in about nanoseconds, before its counter starts.
const FIRST_TURN_WORK: u64 = 200_000;
/// On a sparse matrix whose slices have more work than this, the counter starts first.
const MAX_AWAITED_SLICE_WORK: u64 = 20_000_000;
/// It then gets the work of this many slices, since its setup makes several passes over the matrix.
const EARLY_TURN_SLICES: u64 = 16;
/// The counter's next turn is due when that work has grown by this fraction.
const TURN_GROWTH_DIVISOR: u64 = 4;
/// The memory of a counter until it has done [`MAX_INITIAL_WORK`], after which it requests more.
const INITIAL_WORKSPACE_BYTES: u64 = 1 << 26;
const MAX_INITIAL_WORK: u64 = 10_000_000;
/// A counter is leading while the tree search has done at most this many times its work.
const MAX_LEADING_WORK_RATIO: u64 = 2;

#[derive(Default)]
enum Stage {
    #[default]
    NotStarted,
    Compiling(Box<Compiler>),
    Compiled(Circuit),
    Counted(Histogram),
    /// The tree search has received the histogram.
    Delivered,
    /// The counter ran out of memory, or the tree search finished first.
    Abandoned,
}

/// The counter of one component.
#[derive(Default)]
struct ComponentCounter {
    stage: Stage,
    next_turn_work: u64,
    /// The memory limit, once the initial one no longer applies.
    workspace_limit: Option<u64>,
    state_count: u64,
}

/// What a counter reads.
#[derive(Clone, Copy)]
struct Context<'a> {
    tree: &'a MmcsTree,
    detail: ResultDetail,
    options: &'a EngineOptions,
    control: &'a Control,
}

impl ComponentCounter {
    /// Runs before the tree search: to the end if forced, and else as if some slices had run.
    fn take_early_turn(&mut self, context: Context) {
        if context.options.algorithm == Algorithm::Counter {
            self.advance(None, context);
        } else if self.next_turn_work == 0 {
            let work = EARLY_TURN_SLICES * context.tree.get_slice_limits(0).work;
            self.advance(Some(EnumerationProgress { work, ..Default::default() }), context);
        }
    }

    /// Takes a turn if one is due after a slice that left the component with `totals`.
    fn observe_slice(&mut self, totals: &ComponentTotals, context: Context) -> ComponentAction {
        if matches!(self.stage, Stage::Counted(_)) {
            return ComponentAction::Continue;
        }
        if totals.task_count == 0 {
            self.stage = Stage::Abandoned;
        } else if totals.work >= self.next_turn_work.max(FIRST_TURN_WORK) {
            let remaining_fraction = totals.remaining_fraction / context.tree.root.work_fraction;
            let progress = EnumerationProgress {
                work: totals.work,
                testor_count: totals.found_count,
                work_fraction: (1.0 - remaining_fraction).clamp(0.0, 1.0),
                is_unbounded: !context.tree.is_bounded(),
            };
            self.advance(Some(progress), context);
            if !context.control.is_stopped() {
                self.next_turn_work = totals.work + totals.work / TURN_GROWTH_DIVISOR;
            }
        }
        match self.stage {
            Stage::Counted(_) => ComponentAction::Cancel,
            _ => ComponentAction::Continue,
        }
    }

    /// Runs for the work that is due at `progress`, or to the end if it is `None`.
    fn advance(&mut self, progress: Option<EnumerationProgress>, context: Context) {
        let result = self.compile(progress, context).and_then(|()| self.evaluate(context));
        match result {
            // After a stop, the next turn continues.
            Ok(()) | Err(Error::Stopped) => {}
            Err(Error::Memory) if self.workspace_limit.is_none() => {
                self.workspace_limit = Some((context.options.get_workspace_limit)());
                self.advance(progress, context);
            }
            Err(_) => self.stage = Stage::Abandoned,
        }
    }

    fn get_memory_limit(&self) -> u64 {
        self.workspace_limit.unwrap_or(INITIAL_WORKSPACE_BYTES)
    }

    /// Continues compiling for the work that is due at `progress`, or to the end if it is `None`.
    fn compile(&mut self, progress: Option<EnumerationProgress>, context: Context) -> Result<()> {
        let Context { tree, detail, options, control } = context;
        if let Stage::NotStarted = self.stage {
            let is_plain_count = detail == ResultDetail::Count && is_unweighted(tree);
            let purpose = if is_plain_count { Purpose::Count } else { Purpose::General };
            self.stage =
                Stage::Compiling(options.create_compiler(purpose, self.get_memory_limit()).into());
        }
        let Stage::Compiling(compiler) = &mut self.stage else { return Ok(()) };
        let is_long = progress.is_none() || compiler.work() > MAX_INITIAL_WORK;
        if is_long && self.workspace_limit.is_none() {
            compiler
                .set_memory_limit(*self.workspace_limit.insert((options.get_workspace_limit)()));
        }
        let status = match progress {
            Some(progress) => compiler.run_beside(to_instance(tree), progress, control)?,
            None => compiler.run(to_instance(tree), u64::MAX, control)?,
        };
        match status {
            Status::Pending => {}
            Status::Complete(circuit) => {
                self.state_count = compiler.state_count();
                self.stage = Stage::Compiled(circuit);
            }
            Status::OutOfMemory => {
                self.stage = Stage::NotStarted;
                return Err(Error::Memory);
            }
        }
        Ok(())
    }

    /// Computes the histogram that the tree search would record, if the circuit is ready.
    fn evaluate(&mut self, Context { tree, detail, control, .. }: Context) -> Result<()> {
        let Stage::Compiled(circuit) = &self.stage else { return Ok(()) };
        let query = build_circuit_query(tree, self.get_memory_limit());
        let histogram = if detail == ResultDetail::Count {
            ResultDetail::build_unsized_histogram(circuit.count(&query, control)?)
        } else {
            let sizes = circuit.summarize(&query, detail == ResultDetail::ColumnCounts, control)?;
            let to_counts =
                |(size, (count, column_counts))| (size, SizeCounts { count, column_counts });
            sizes.into_iter().map(to_counts).collect()
        };
        self.stage = Stage::Counted(histogram);
        Ok(())
    }

    /// Returns whether the counter has compiled, or its work is comparable to the tree search's.
    fn is_leading(&self) -> bool {
        match &self.stage {
            Stage::NotStarted | Stage::Abandoned => false,
            Stage::Compiling(compiler) => {
                MAX_LEADING_WORK_RATIO * compiler.work() >= self.next_turn_work
            }
            Stage::Compiled(_) | Stage::Counted(_) | Stage::Delivered => true,
        }
    }
}

/// Returns whether the counter is forced, or the matrix is sparse and one slice of it is slow.
fn should_start_first(tree: &MmcsTree, options: &EngineOptions) -> bool {
    options.algorithm == Algorithm::Counter
        || tree.get_slice_limits(0).work > MAX_AWAITED_SLICE_WORK && is_sparse(&tree.solver.matrix)
}

pub struct CountingSearch {
    search: TreeSearch<MmcsSolver>,
    counters: Vec<Mutex<ComponentCounter>>,
    options: EngineOptions,
}

impl CountingSearch {
    pub fn new(search: TreeSearch<MmcsSolver>, options: EngineOptions) -> Self {
        let counters = search.trees().iter().map(|_| Mutex::default()).collect();
        Self { search, counters, options }
    }

    /// Moves each finished counter's histogram to the tree search.
    fn deliver_histograms(&mut self) {
        for (component, counter) in self.counters.iter().enumerate() {
            let stage = &mut lock(counter).stage;
            if let Stage::Counted(histogram) = stage {
                self.search.complete_component(component, std::mem::take(histogram));
                *stage = Stage::Delivered;
            }
        }
    }
}

impl Enumerator for CountingSearch {
    fn run(&mut self, control: &Control) -> Result<()> {
        let (trees, detail, options) =
            (self.search.trees().clone(), self.search.detail(), &self.options.clone());
        let get_context = |index: usize| Context { tree: &trees[index], detail, options, control };
        let starts_first = |&index: &usize| should_start_first(&trees[index], options);
        let early_indices: Vec<usize> = (0..trees.len()).filter(starts_first).collect();
        if !early_indices.is_empty() && !self.is_done() {
            let take_turn =
                |index: usize| lock(&self.counters[index]).take_early_turn(get_context(index));
            control.run_in_pool(|| {
                early_indices.into_iter().for_each(take_turn);
                Ok(())
            })?;
            self.deliver_histograms();
        }
        // If another thread is running this component's counter, this one continues to enumerate.
        let observer =
            |index: usize, totals: &ComponentTotals| match self.counters[index].try_lock() {
                Ok(mut counter) => counter.observe_slice(totals, get_context(index)),
                Err(_) => ComponentAction::Continue,
            };
        let result = self.search.run_observed(Some(&observer), control);
        self.deliver_histograms();
        result
    }

    fn is_done(&self) -> bool {
        self.search.is_done()
    }

    fn is_complete(&mut self) -> bool {
        self.search.is_complete()
    }

    fn progress(&self) -> Progress {
        self.search.progress()
    }

    fn statistics(&self) -> Statistics {
        let mut statistics = self.search.statistics();
        for counter in self.counters.iter().map(lock) {
            statistics.node_count += counter.state_count;
            statistics.uses_counter |= counter.is_leading()
                && (!self.is_done() || matches!(counter.stage, Stage::Delivered));
        }
        statistics
    }

    fn count(&mut self, control: &Control) -> Result<BigUint> {
        self.search.count(control)
    }

    fn summarize(&mut self, control: &Control) -> Result<Summary> {
        self.search.summarize(control)
    }

    fn take_sets(&mut self, control: &Control) -> Result<SetList> {
        self.search.take_sets(control)
    }

    fn as_resumable(&mut self) -> Option<&mut dyn Resumable> {
        self.search.as_resumable()
    }
}
