//! The fast path. Most predictions are a word or two, and need neither the question nor the weights.

use super::Verdict;
use super::part::Part;
use crate::words::QUOTED;

const LONGEST_BARE_ANSWER: usize = 4;

/// `None` for a reply that has to be weighed.
pub fn verdict(parts: &[Part], refusals: &[String]) -> Option<Verdict> {
    match parts {
        [] => Some(Verdict::Abstains),
        [only] if refusals.iter().any(|refusal| says_only(only, refusal)) => Some(Verdict::Abstains),
        [only] if is_yes_or_no(only) || is_short(only) && only.is_plain() => Some(Verdict::Answers),
        _ => None,
    }
}

pub fn is_yes_or_no(part: &Part) -> bool {
    part.takes_a_side() && part.length() == 1
}

fn says_only(part: &Part, text: &str) -> bool {
    let words = &part.clause.words;
    words.len() > text.len() && words.trim_matches([' ', '?']).chars().filter(|&c| c != QUOTED).eq(text.chars())
}

pub fn is_short(part: &Part) -> bool {
    part.length() <= LONGEST_BARE_ANSWER && !part.clause.words.contains([',', '?'])
}
