//! `eval`'s results: for a person, for a paper, and as JSON.

mod board;
pub mod details;
mod json;
mod notes;
pub mod paper;
mod rows;
mod terminal;

pub use board::{Entry, Scoreboard};
pub use rows::{Extent, ScoreRow};
