//! Runs one call's work on threads, in an order that the thread count cannot change.
//!
//! The calling thread works alongside the pool's threads. Only it calls the [`Watcher`], so that a
//! host language can handle signals and draw progress on its own thread.

mod chunks;
mod pool;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use self::chunks::MAX_CHUNKS;
pub use self::chunks::{chunks, even_ranges};
use self::pool::pool;
use crate::error::{Error, Result};
use crate::simd::Level;

const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// Waking from sleep takes about as long as a short chunk, so the caller spins for this long first.
const AWAKE_WAIT: Duration = Duration::from_micros(300);
/// A thread takes a few neighbouring tasks at once, so that what it fetches ahead is its own.
/// Their results may all have to wait for their turn, which limits the run.
const MAX_RUN: usize = 4;

/// How far a call has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub stage: &'static str,
    pub done: usize,
    pub total: usize,
}

/// Hears of progress about twenty times a second. Returning `false` stops the call.
pub type Watcher<'a> = &'a (dyn Fn(Progress) -> bool + Sync);

pub struct Runtime<'a> {
    pub level: Level,
    threads: OnceLock<usize>,
    watcher: Option<Watcher<'a>>,
    caller: ThreadId,
    last_watched: Mutex<Instant>,
    progress: Mutex<Progress>,
    stopped: AtomicBool,
    in_parallel: AtomicBool,
}

impl Default for Runtime<'_> {
    fn default() -> Self {
        Self::new(Level::new(), None, None)
    }
}

impl<'a> Runtime<'a> {
    /// Without `threads`, uses every CPU that the process may run on.
    pub fn new(level: Level, threads: Option<usize>, watcher: Option<Watcher<'a>>) -> Self {
        Self {
            level,
            threads: threads.map_or_else(OnceLock::new, |n| n.clamp(1, MAX_CHUNKS).into()),
            watcher,
            caller: thread::current().id(),
            last_watched: Mutex::new(Instant::now()),
            progress: Mutex::default(),
            stopped: AtomicBool::new(false),
            in_parallel: AtomicBool::new(false),
        }
    }

    /// Fails once the call has been stopped. Long loops call this every millisecond or so.
    pub fn check(&self) -> Result<()> {
        if let Some(watcher) = self.watcher
            && thread::current().id() == self.caller
            && lock(&self.last_watched).elapsed() >= WATCH_INTERVAL
            && !self.stopped.load(Relaxed)
        {
            let progress = *lock(&self.progress);
            self.stopped.store(!watcher(progress), Relaxed);
            *lock(&self.last_watched) = Instant::now();
        }
        if self.stopped.load(Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }

    pub fn report(&self, stage: &'static str, done: usize, total: usize) {
        *lock(&self.progress) = Progress { stage, done, total };
    }

    /// Runs `work` on every task and hands the results to `merge` in the tasks' order. Each thread
    /// gets its own `scratch`. The earliest task's error wins. Nested calls stay on their thread.
    pub fn fold<T, S, R: Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        scratch: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, T) -> Result<R> + Sync,
        mut merge: impl FnMut(R) + Send,
    ) -> Result<()> {
        let count = tasks.len();
        if count <= 1 || self.threads() == 1 || self.in_parallel.swap(true, Relaxed) {
            let mut scratch = scratch()?;
            for task in tasks {
                self.check()?;
                merge(work(&mut scratch, task)?);
            }
            return Ok(());
        }
        let queue = Mutex::new(Some(tasks.enumerate()));
        let results = Mutex::new(InOrder { next: 0, early: BTreeMap::new(), merge, error: None });
        self.on_threads(count, &|| {
            let mut own = None;
            let next_run = || {
                let mut queue = lock(&queue);
                let queue = queue.as_mut()?;
                let length = (queue.len() / (2 * self.threads())).clamp(1, MAX_RUN);
                Some(queue.take(length).collect::<Vec<_>>()).filter(|run| !run.is_empty())
            };
            for (index, task) in std::iter::from_fn(next_run).flatten() {
                let result = self.check().and_then(|()| match &mut own {
                    Some(own) => work(own, task),
                    None => work(own.insert(scratch()?), task),
                });
                if result.is_err() {
                    *lock(&queue) = None;
                }
                lock(&results).accept(index, result);
            }
        });
        self.in_parallel.store(false, Relaxed);
        lock(&results).error.take().map_or_else(|| self.check(), Err)
    }

    /// The results of `work`, in the tasks' order.
    pub fn map<T, R: Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = Vec::with_capacity(tasks.len());
        self.fold(tasks, || Ok(()), |(), task| work(task), |result| results.push(result))?;
        Ok(results)
    }

    /// Asking the system is slow next to a small fit, which never needs the response.
    fn threads(&self) -> usize {
        *self.threads.get_or_init(|| thread::available_parallelism().map_or(1, usize::from))
    }

    fn on_threads(&self, most: usize, job: &(dyn Fn() + Sync)) {
        // Where no thread can be started, the caller does all the work.
        let Some(pool) = pool(self.threads() - 1) else { return job() };
        pool.in_place_scope(|scope| {
            let (running, finished) = mpsc::channel();
            for _ in 1..self.threads().min(most) {
                let running = running.clone();
                scope.spawn(move |_| {
                    job();
                    drop(running);
                });
            }
            drop(running);
            job();
            self.wait_for(&finished);
        });
    }

    fn wait_for(&self, finished: &Receiver<()>) {
        let since = Instant::now();
        while finished.try_recv() == Err(TryRecvError::Empty) && since.elapsed() < AWAKE_WAIT {
            thread::yield_now();
        }
        while finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            // A stop sets the flag that the other threads read; they report it.
            let _ = self.check();
        }
    }
}

/// Holds back results that finish early until those before them have been merged.
struct InOrder<R, M> {
    next: usize,
    early: BTreeMap<usize, Result<R>>,
    merge: M,
    error: Option<Error>,
}

impl<R, M: FnMut(R)> InOrder<R, M> {
    fn accept(&mut self, index: usize, result: Result<R>) {
        self.early.insert(index, result);
        while let Some(result) = self.early.remove(&self.next) {
            match result {
                Ok(result) => (self.merge)(result),
                Err(error) => return self.error = Some(error),
            }
            self.next += 1;
        }
    }
}

/// A panic elsewhere is already on its way to the caller; it needs no second one.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(threads: usize) -> Runtime<'static> {
        Runtime::new(Level::new(), Some(threads), None)
    }

    #[test]
    fn results_keep_the_order_of_their_tasks() {
        let runtime = on(5);
        let nested = runtime.map(0..200, |i| runtime.map(0..3, |j| Ok(3 * i + j))).unwrap();
        assert_eq!(nested.concat(), (0..600).collect::<Vec<_>>());
    }

    #[test]
    fn the_earliest_error_wins() {
        let work = |i: usize| if i >= 40 { Err(Error::Value(i.to_string())) } else { Ok(()) };
        assert_eq!(on(4).map(0..100, work).unwrap_err().to_string(), "40");
    }

    #[test]
    fn a_watcher_stops_every_thread() {
        let runtime = Runtime::new(Level::new(), Some(3), Some(&|_| false));
        let endless = |_| -> Result<()> {
            loop {
                runtime.check()?;
            }
        };
        assert!(matches!(runtime.map(0..3, endless), Err(Error::Stopped)));
    }
}
