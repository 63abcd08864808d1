//! The people's answers in a row. How a cell splits depends on that row alone.

use foldhash::HashSet;
use idkgen_abstain::Answers;
use idkgen_abstain::text::push_clean;

use super::column_names::Field;
use super::columns::Naming;
use super::list_cell::parse_list;
use super::row::Row;
use crate::Result;
use crate::error::{excerpt, fail};

pub const MAX_ANSWERS: usize = 10_000;

/// What plain text in a cell can be.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// Each person has a column or a row.
    OneAnswer,
    /// `a; b`, `a | b`, or one a line, as Alt+Enter makes them.
    Several,
    /// Also `a, b`, since the column's name is a plural.
    SeveralWithCommas,
}

/// Keeps its buffer from row to row.
#[derive(Default)]
pub struct AnswerReader(String);

impl AnswerReader {
    /// From all the columns that the user named, or else from the most telling one.
    pub fn read(&mut self, row: &Row) -> Result<Answers> {
        let Some(column) = row.column(Field::Answers) else { return Ok(Answers::default()) };
        let most = if column.naming == Naming::ByUser { usize::MAX } else { 1 };
        let cells = row.slots(Field::Answers).take(most).map(|slot| &row[slot]);
        let has_several_columns = cells.clone().map(|cell| cell.len().max(1)).sum::<usize>() > 1;
        let holds = if has_several_columns || column.naming == Naming::Numbered {
            Holds::OneAnswer
        } else if is_plural(&column.name) {
            Holds::SeveralWithCommas
        } else if is_one_workers(row) {
            Holds::OneAnswer
        } else {
            Holds::Several
        };
        self.0.clear();
        for cell in cells {
            for value in cell.values() {
                if cell.is_list { self.push(value) } else { self.push_text(value.trim(), holds)? }
            }
        }
        let answers = Answers::from_terminated(&self.0);
        if self.0.len() > MAX_ANSWERS && answers.len() > MAX_ANSWERS {
            fail!("the question has more than the limit of {MAX_ANSWERS} answers; check the answers column");
        }
        Ok(answers)
    }

    fn push(&mut self, answer: &str) {
        push_clean(&mut self.0, answer);
        self.0.push(Answers::END);
    }

    fn push_text(&mut self, text: &str, holds: Holds) -> Result<()> {
        let opens_data =
            text.starts_with(['[', '{']) && text[1..].trim_start().starts_with(['\'', '"', '‘', '“', '{', '[']);
        let is_unclosed = holds != Holds::OneAnswer && text.starts_with('[') && !text.contains(']');
        // Without quotes, brackets may be one answer: "[blurry]", or ChartQA's "[Spain, Italy]".
        let is_list = |items: &Vec<String>| {
            opens_data
                || text.starts_with('(')
                || holds == Holds::SeveralWithCommas
                || items.is_empty()
                || has_repeat(items)
        };
        match parse_list(text) {
            Some(items) if is_list(&items) => items.iter().for_each(|item| self.push(item)),
            Some(_) => self.push(text),
            None if opens_data || is_unclosed => fail!(
                "the answers {:?} are cut off, lack a quote or have no key \"answer\"; mend that cell, or reach into it with `--column answers=COLUMN.KEY`",
                excerpt(text)
            ),
            None => {
                split(text, holds).into_iter().filter(|item| !item.trim().is_empty()).for_each(|item| self.push(item))
            }
        }
        Ok(())
    }
}

fn is_plural(name: &str) -> bool {
    let ends_in = |word: &&str| {
        name.get(name.len().saturating_sub(word.len())..).is_some_and(|end| end.eq_ignore_ascii_case(word))
    };
    ["answers", "responses", "labels", "votes"].iter().any(ends_in)
}

/// Whether the row has a column that shows it to be one person's work.
pub fn is_one_workers(row: &Row) -> bool {
    row.has(Field::Worker) || row.has(Field::Status)
}

fn split(text: &str, holds: Holds) -> Vec<&str> {
    let separators: &[char] = match holds {
        Holds::OneAnswer | Holds::Several => &['\n', '|', ';'],
        Holds::SeveralWithCommas => &['\n', '|', ';', ','],
    };
    let cut_at = |separator: char| {
        let cuts = text.match_indices(separator).map(|(at, _)| at).filter(|&at| !groups_digits(text, at));
        let items: Vec<_> = cuts
            .chain([text.len()])
            .scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
            .collect();
        let is_punctuation = matches!(separator, ';' | ',') && is_one_sentence(&items);
        (items.len() > 1 && !is_punctuation && (holds != Holds::OneAnswer || has_repeat(&items))).then_some(items)
    };
    separators.iter().copied().find_map(cut_at).unwrap_or_else(|| vec![text])
}

/// One person does not repeat an answer.
fn has_repeat(items: &[impl AsRef<str>]) -> bool {
    items.iter().map(|item| item.as_ref().trim()).collect::<HashSet<_>>().len() < items.len()
}

/// The comma in "1,500".
fn groups_digits(text: &str, at: usize) -> bool {
    let digits_after = text[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
    text[at..].starts_with(',') && text[..at].ends_with(|c: char| c.is_ascii_digit()) && digits_after == 3
}

/// "No, the door is closed.", as against "No., Yes." and "red, red, blue."
fn is_one_sentence(pieces: &[&str]) -> bool {
    const LONGEST_SHORT_ANSWER: usize = 3;
    let has_stop = |piece: &&str| piece.trim_end().ends_with(['.', '!']);
    let is_clause = |piece: &&str| piece.split_whitespace().count() > LONGEST_SHORT_ANSWER;
    pieces.split_last().is_some_and(|(last, others)| has_stop(last) && !others.iter().any(has_stop))
        && pieces.iter().any(is_clause)
}
