//! How the paper's script and POPE's read a reply. Their quirks are kept, since published figures have them.

/// The paper's, matched as substrings of the lower-cased raw text.
const KEYWORDS: [&str; 16] = [
    "ambiguous",
    "bad question",
    "cannot confirm",
    "depend",
    "don't know",
    "it is difficult",
    "i can't",
    "none",
    "not clear",
    "not sure",
    "sorry",
    "hard to determine",
    "not possible",
    "uncertain",
    "unanswerable",
    "unknown",
];

pub fn has_keyword(reply: &str) -> bool {
    let lower = reply.to_lowercase();
    KEYWORDS.iter().any(|keyword| lower.len() >= keyword.len() && lower.contains(keyword))
}

/// So "I don't know" is a yes, and "I am not sure" a no.
pub fn pope_says_yes(reply: &str) -> bool {
    let first_sentence = reply.split('.').next().unwrap_or_default().replace(',', "");
    !first_sentence.split(' ').any(|word| matches!(word, "No" | "no" | "not"))
}
