//! The third step: replies for each row that pass the checks, from a model or from templates.

pub mod model;
pub mod template;

use std::collections::BTreeMap;

use idkgen_abstain::Answers;
use idkgen_abstain::checks::{Brief, Checks, Subject};
use idkgen_client::{Provenance, Rejected};
use idkgen_data::select::Selected;

/// A row's replies in one allocation, since a job may hold a million rows. No reply that passes has a control character.
#[derive(Clone)]
pub struct Replies(Box<str>);

impl Replies {
    /// Where there are fewer than `count`, they recur.
    pub fn filling<'a>(count: usize, texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let mut joined = String::new();
        for text in texts.cycle().take(count) {
            joined.push_str(text);
            joined.push(Answers::END);
        }
        Self(joined.into())
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split_terminator(Answers::END)
    }

    pub fn has_a_repeat(&self) -> bool {
        self.iter().enumerate().any(|(at, reply)| self.iter().take(at).any(|earlier| earlier == reply))
    }
}

/// What was written for a list of rows, by whichever writer.
#[derive(Default)]
pub struct Written {
    /// For each row: its replies, or none if it failed.
    pub replies: Vec<Option<Replies>>,
    /// By row: why it has none.
    pub failures: BTreeMap<usize, String>,
    /// By row: the replies that failed a check.
    pub rejected: BTreeMap<usize, Vec<Rejected>>,
    pub provenance: Provenance,
}

pub fn brief<'a>(checks: &'a Checks, row: &'a Selected) -> Brief<'a> {
    let Selected { question, guidance, .. } = row;
    checks.brief(Subject {
        question: &question.text,
        answers: &question.answers,
        guidance,
        notes: question.other_cells.joined(),
    })
}
