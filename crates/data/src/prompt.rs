//! Finding a question in the prompt that was made from it, whatever tags, labels and instructions surround it.

use crate::dialogue::IMAGE_TAG;

const LABELS_BEFORE: [&str; 2] = ["question:", "q:"];
const LABELS_AFTER: [&str; 3] = ["short answer:", "answer:", "a:"];

/// Two spellings of one question have the same key.
pub fn question_key(question: &str) -> String {
    question.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Each stretch of the prompt that could be its question. A longer one comes before those within it.
pub fn possible_questions(prompt: &str) -> impl Iterator<Item = &str> {
    let lines = || prompt.lines().map(without_labels);
    let up_to_mark = |line: &'_ str| line.rfind('?').map(|at| at + 1);
    let openings = lines().filter_map(move |line| Some(&line[..up_to_mark(line)?]));
    // The "Why?" of "Is he happy? Why?" is no question by itself.
    let to_first_mark = lines().filter_map(|line| line.split_inclusive('?').next());
    let sentences = to_first_mark.flat_map(|line| line.split_inclusive(['.', ':']));
    let all = std::iter::once(without_labels(prompt)).chain(lines()).chain(openings).chain(sentences);
    all.filter(|piece| piece.contains(char::is_alphanumeric))
}

/// For a prompt whose question is not known: the first line that asks one, or else the first line.
pub fn likeliest_question(prompt: &str) -> &str {
    let mut lines = prompt.lines().map(without_labels).filter(|line| !line.is_empty());
    let asking = lines.clone().find_map(|line| Some(&line[..=line.rfind('?')?]));
    asking.or_else(|| lines.next()).unwrap_or_default()
}

fn without_labels(text: &str) -> &str {
    let text = text.trim().trim_start_matches(IMAGE_TAG).trim_end_matches(IMAGE_TAG).trim();
    let is = |part: &str, label: &str| part.eq_ignore_ascii_case(label);
    let after_label = |label: &&str| text.split_at_checked(label.len()).filter(|(start, _)| is(start, label));
    let text = LABELS_BEFORE.iter().find_map(after_label).map_or(text, |(_, rest)| rest);
    let before_label = |label: &&str| {
        let (rest, end) = text.split_at_checked(text.len().checked_sub(label.len())?)?;
        (is(end, label) && !rest.ends_with(char::is_alphanumeric)).then_some(rest)
    };
    LABELS_AFTER.iter().find_map(before_label).unwrap_or(text).trim()
}
