//! Keeps a thread pool between calls, and replaces it after a fork.

use std::cell::RefCell;
use std::rc::Rc;

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Each calling thread keeps its own pool, so concurrent calls share no lock that a fork could
/// leave held.
pub fn pool(threads: usize) -> Option<Rc<ThreadPool>> {
    thread_local!(static POOL: RefCell<Option<KeptPool>> = const { RefCell::new(None) });
    POOL.with_borrow_mut(|kept| {
        let process = std::process::id();
        if let Some(kept) = kept
            && (kept.process, kept.pool.current_num_threads()) == (process, threads)
        {
            return Some(kept.pool.clone());
        }
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = Rc::new(pool.ok()?);
        *kept = Some(KeptPool { process, pool: pool.clone() });
        Some(pool)
    })
}

struct KeptPool {
    process: u32,
    pool: Rc<ThreadPool>,
}

impl Drop for KeptPool {
    fn drop(&mut self) {
        // A forked child inherits the pool without its threads; shutting it down could hang.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.clone());
        }
    }
}
