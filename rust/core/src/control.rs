//! The thread pool, stop flag and progress that a long computation shares with its caller.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A function that the caller's thread runs about 50 times a second while the pool is busy.
pub type PollCallback = Box<dyn Fn(&Control) + Send + Sync>;

/// Selects the threads of a computation, stops it, and receives its progress.
#[derive(Default)]
pub struct Control {
    thread_count: Option<usize>,
    poll_callback: Option<PollCallback>,
    is_stopped: Arc<AtomicBool>,
    found_count: AtomicU64,
    /// The bits of an `f64`.
    completed_fraction: AtomicU64,
}

impl Control {
    /// Returns a control for `thread_count` threads, or for every core if it is `None`.
    pub fn new(thread_count: Option<usize>) -> Self {
        Self { thread_count, ..Self::default() }
    }

    pub fn with_poll_callback(self, poll_callback: PollCallback) -> Self {
        Self { poll_callback: Some(poll_callback), ..self }
    }

    /// Returns a control for a subcomputation, which shares the stop flag but not the progress.
    ///
    /// It has no poll callback, so use it inside [`run_in_pool`](Self::run_in_pool).
    pub fn create_child(&self) -> Self {
        Self { is_stopped: self.is_stopped.clone(), ..Self::new(self.thread_count) }
    }

    /// Returns the argument of [`new`](Self::new).
    pub fn requested_thread_count(&self) -> Option<usize> {
        self.thread_count
    }

    /// Requests that the computation end soon.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    /// Returns [`Error::Stopped`] if a stop was requested.
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
    }

    /// Publishes the number of results so far, and the fraction of the work that is done.
    pub fn report(&self, found_count: u64, completed_fraction: f64) {
        self.found_count.store(found_count, Relaxed);
        self.completed_fraction.store(completed_fraction.to_bits(), Relaxed);
    }

    /// Returns the last arguments of [`report`](Self::report).
    pub fn progress(&self) -> (u64, f64) {
        (self.found_count.load(Relaxed), f64::from_bits(self.completed_fraction.load(Relaxed)))
    }

    /// Runs `work` in this control's pool, while the calling thread runs the poll callback.
    ///
    /// All use of rayon must be inside this call, because rayon's global pool hangs in a forked
    /// child. The call costs tens of microseconds, so work that is always shorter stays outside.
    pub fn run_in_pool<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if rayon::current_thread_index().is_some() {
            return work();
        }
        let (sender, receiver) = mpsc::channel();
        let owned = OwnedPool::acquire(self.thread_count)?;
        let result = owned.pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match (receiver.recv_timeout(POLL_INTERVAL), &self.poll_callback) {
                    (Ok(result), _) => return result,
                    (Err(mpsc::RecvTimeoutError::Timeout), Some(callback)) => callback(self),
                    (Err(mpsc::RecvTimeoutError::Timeout), None) => {}
                    // `work` panicked, and the scope propagates the panic.
                    (Err(mpsc::RecvTimeoutError::Disconnected), _) => return Err(Error::Stopped),
                }
            }
        });
        IDLE_POOL.set(Some(owned));
        result
    }

    /// Runs `work` in the pool if it `is_long`, so that it can be stopped, and otherwise directly.
    pub(crate) fn run_in_pool_if<T: Send>(
        &self,
        is_long: bool,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        if is_long { self.run_in_pool(work) } else { work() }
    }

    /// Calls `work` with the index of each of `items` and the item, in parallel. A single item stays
    /// on the calling thread.
    pub(crate) fn for_each_in_pool<T: Send>(
        &self,
        items: impl Iterator<Item = T>,
        work: impl Fn(usize, T) -> Result<()> + Sync,
    ) -> Result<()> {
        let (items, work) = (Vec::from_iter(items.enumerate()), |(index, item)| work(index, item));
        match items.len() {
            ..=1 => items.into_iter().try_for_each(work),
            _ => self.run_in_pool(|| items.into_par_iter().try_for_each(work)),
        }
    }
}

/// Locks `mutex` even if it is poisoned: rayon already propagates the panic that poisoned it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The pool of one calling thread. Callers do not share pools, so none waits for another.
struct OwnedPool {
    process_id: u32,
    thread_count: Option<usize>,
    pool: ThreadPool,
}

thread_local!(static IDLE_POOL: Cell<Option<OwnedPool>> = const { Cell::new(None) });

impl OwnedPool {
    /// Takes the calling thread's idle pool, or starts a pool.
    ///
    /// A busy pool is not idle, so a poll callback can run a computation of its own.
    fn acquire(thread_count: Option<usize>) -> Result<Self> {
        let (mut idle, process_id) = (IDLE_POOL.take(), std::process::id());
        // After a fork the pool's threads do not exist, and dropping it could block.
        std::mem::forget(idle.take_if(|idle| idle.process_id != process_id));
        if let Some(idle) = idle.filter(|idle| idle.thread_count == thread_count) {
            return Ok(idle);
        }
        let pool = ThreadPoolBuilder::new()
            .num_threads(thread_count.unwrap_or(0))
            .build()
            .map_err(|error| Error::Input(format!("cannot start the threads: {error}")))?;
        Ok(Self { process_id, thread_count, pool })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poll_callback_can_run_a_nested_computation() {
        let control = Control::new(Some(1)).with_poll_callback(Box::new(|control| {
            assert_eq!(Control::new(Some(1)).run_in_pool(|| Ok(7)), Ok(7));
            control.stop();
        }));
        let run_until_stopped = || std::iter::repeat(()).try_for_each(|()| control.check());
        assert_eq!(control.run_in_pool(run_until_stopped), Err(Error::Stopped));
    }

    #[test]
    fn child_shares_the_stop_flag_but_not_the_progress() {
        let parent = Control::default();
        let child = parent.create_child();
        child.report(5, 0.5);
        parent.stop();
        assert!(child.is_stopped());
        assert_eq!(parent.progress(), (0, 0.0));
    }
}
