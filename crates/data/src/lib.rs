//! Questions in, dialogues out: readers, selection, assembly, trainer formats and mixing.

pub mod atomic;
mod chat;
pub mod dialogue;
mod error;
pub mod export;
pub mod files;
pub mod image;
pub mod mix;
pub mod prompt;
mod question;
pub mod read;
mod record;
pub mod select;

pub use error::{Error, Result};
pub use question::{POPE_SPLITS, Question, RecordedStance, Twin};
pub use record::{Record, Vote};

/// A hash that is the same on every machine and in every version, for samples, shards and splits.
pub fn stable_hash(purpose: &str, text: &str) -> u64 {
    let hash = blake3::Hasher::new().update(purpose.as_bytes()).update(&[0]).update(text.as_bytes()).finalize();
    hash.as_bytes()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}
