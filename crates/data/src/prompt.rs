//! Finding a question in the prompt that was made from it, whatever tags, labels and instructions surround it.

use idkgen_abstain::text::{after_label, simplify};

use crate::dialogue::IMAGE_TAG;

/// LLaVA-1.5's words, which its VQA training rows and most benchmarks end in.
pub const SHORT_INSTRUCTION: &str = "Answer the question using a single word or phrase.";
const LABELS_BEFORE: [&str; 2] = ["question:", "q:"];
const LABELS_AFTER: [&str; 3] = ["short answer:", "answer:", "a:"];
const POINTERS: [&str; 7] = ["based on ", "according to ", "looking at ", "judging by ", "given ", "from ", "in "];
const PICTURES: [&str; 3] = ["image", "picture", "photo"];

/// Two spellings of one question have the same key.
pub fn question_key(question: &str) -> String {
    simplify(question)
}

/// Each stretch of the prompt that could be its question. A longer one comes before those within it.
pub fn possible_questions(prompt: &str) -> impl Iterator<Item = &str> {
    let lines = || prompt.lines().map(without_labels);
    let openings = lines().filter_map(up_to_last_mark);
    // The "Why?" of "Is he happy? Why?" is no question by itself.
    let to_first_mark = lines().filter_map(|line| line.split_inclusive('?').next());
    let sentences = to_first_mark.flat_map(|line| line.split_inclusive(['.', ':']));
    // "Based on the image, what is he holding?"
    let after_lead_in = lines().filter_map(|line| up_to_last_mark(without_lead_in(line)?));
    let all =
        std::iter::once(without_labels(prompt)).chain(lines()).chain(openings).chain(sentences).chain(after_lead_in);
    all.filter(|piece| piece.contains(char::is_alphanumeric))
}

/// For a prompt whose question is not known: the first line that asks one, or else the first line.
pub fn likeliest_question(prompt: &str) -> &str {
    let mut lines = prompt.lines().map(without_labels).filter(|line| !line.is_empty());
    let asking = lines.clone().find_map(up_to_last_mark);
    asking.or_else(|| lines.next()).unwrap_or_default()
}

/// What follows an opening that only points at the picture. Any other may change the question: "On the left, who is it?"
fn without_lead_in(line: &str) -> Option<&str> {
    let (opening, rest) = line.split_once(',')?;
    let last_word = opening.rsplit(' ').next()?;
    let points = after_label(opening, &POINTERS).is_some_and(|rest| rest.split_whitespace().count() <= 2);
    (points && PICTURES.iter().any(|word| last_word.eq_ignore_ascii_case(word))).then_some(rest.trim_start())
}

fn up_to_last_mark(line: &str) -> Option<&str> {
    Some(&line[..=line.rfind('?')?])
}

fn without_labels(text: &str) -> &str {
    let text = text.trim().trim_start_matches(IMAGE_TAG).trim_end_matches(IMAGE_TAG).trim();
    let text = after_label(text, &LABELS_BEFORE).unwrap_or(text);
    let before_label = |label: &&str| {
        let (rest, end) = text.split_at_checked(text.len().checked_sub(label.len())?)?;
        (end.eq_ignore_ascii_case(label) && !rest.ends_with(char::is_alphanumeric)).then_some(rest)
    };
    LABELS_AFTER.iter().find_map(before_label).unwrap_or(text).trim()
}
