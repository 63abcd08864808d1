//! The fast path. Most predictions are a word or two, and need neither the question nor the weights.

use super::part::Part;
use super::reading::Verdict;
use crate::words::QUOTED;

/// `None` for a reply that has to be weighed.
pub fn verdict(parts: &[Part], refusals: &[String]) -> Option<Verdict> {
    match parts {
        [] => Some(Verdict::Abstains),
        [only] if refusals.iter().any(|refusal| says_only(only, refusal)) => Some(Verdict::Abstains),
        [only] if only.is_yes_or_no() || only.is_short() && only.is_plain() => Some(Verdict::Answers),
        _ => None,
    }
}

fn says_only(part: &Part, text: &str) -> bool {
    let words = &part.clause.words;
    words.len() > text.len() && words.trim_matches([' ', '?']).chars().filter(|&c| c != QUOTED).eq(text.chars())
}
