//! What an answer means, whatever its spelling, order and endings: "knife and fork" is "forks & knives".

mod lexicon;
mod terms;

pub use lexicon::Lexicon;
pub use terms::{Meaning, Mention, Relation, Term};
