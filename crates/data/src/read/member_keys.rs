//! Which member of an object inside a cell holds the cell's value.

/// OK-VQA has each answer twice: stemmed for scoring, and under this key as it was typed.
const RAW_ANSWER: &[u8] = b"raw_answer";
/// The most telling first. Hugging Face's images have `path`, Label Studio the next two, and a chat's message the last.
const KEYS: [&[u8]; 5] = [b"answer", b"path", b"text", b"choices", b"content"];

/// The member with the lowest rank is taken.
pub fn rank(key: &[u8], raw_answers: bool) -> Option<usize> {
    if raw_answers && key == RAW_ANSWER {
        return Some(0);
    }
    KEYS.iter().position(|known| key.eq_ignore_ascii_case(known)).map(|at| at + 1)
}
