//! Questions in, dialogues out: readers, selection, assembly, trainer formats and mixing.

pub mod abstention;
pub mod atomic;
pub mod dialogue;
mod error;
pub mod export;
pub mod image;
pub mod mix;
mod question;
pub mod read;
pub mod select;

pub use error::{Error, Result};
pub use question::{Answers, POPE_SPLITS, Question};

/// A hash that is the same on every machine and in every version, for samples, shards and splits.
pub fn stable_hash(purpose: &str, text: &str) -> u64 {
    let hash = blake3::Hasher::new().update(purpose.as_bytes()).update(&[0]).update(text.as_bytes()).finalize();
    hash.as_bytes()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// Maps each item on all cores, keeping the order.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], map: impl Fn(usize, &T) -> R + Sync) -> Vec<R> {
    let size = items.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from)).max(2048);
    std::thread::scope(|scope| {
        let work =
            |start: usize, chunk: &[T]| (start..).zip(chunk).map(|(index, item)| map(index, item)).collect::<Vec<_>>();
        let threads: Vec<_> = items
            .chunks(size)
            .enumerate()
            .map(|(number, chunk)| scope.spawn(move || work(number * size, chunk)))
            .collect();
        threads.into_iter().flat_map(joined).collect()
    })
}

/// A thread's result. Its panic becomes this thread's.
pub fn joined<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// pandas writes `4` as `4.0` in a column that has a gap.
pub fn whole_number(text: &str) -> &str {
    text.strip_suffix(".0").filter(|digits| image::is_number(digits)).unwrap_or(text)
}
