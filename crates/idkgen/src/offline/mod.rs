//! The template writer: both answers from the category and the votes, with no model.

mod clause;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use idkgen_abstain::checks::Checks;
use idkgen_abstain::{Category, Kind, Stance, VoteReader, Votes};
use idkgen_data::select::Selected;
use rayon::prelude::*;

use crate::config::parse_toml;
use crate::generate::{Pair, Written};
use crate::prompts::Source;

const FILE: &str = "offline.toml";
const LISTS: [&str; 8] =
    ["absent", "unknowable", "likely", "unanswerable", "false_question", "dont_know", "not_sure", "plain"];
const NAMES: [&str; 6] = ["clause", "question", "answer", "Answer", "options", "thing"];

/// The value of each of `NAMES`, where it has one.
type Values = [Option<String>; 6];

pub fn write(questions: &[Selected], source: &Source, votes: &VoteReader, checks: &Checks) -> Result<Written> {
    let sentences: BTreeMap<String, Vec<String>> = parse_toml(
        &source.text(FILE).context("this prompt set has no sentences for the template writer")?,
        &source.shown(FILE),
    )?;
    for (list, sentence) in
        sentences.iter().flat_map(|(list, sentences)| sentences.iter().map(move |sentence| (list, sentence)))
    {
        ensure!(
            LISTS.contains(&list.as_str()),
            "{}: unknown list `{list}`; there are: {}",
            source.shown(FILE),
            LISTS.join(", ")
        );
        ensure!(
            fill(sentence, &NAMES.map(|_| Some(String::new()))).is_some(),
            "{}: {sentence:?} has an unknown {{name}}; there are: {}",
            source.shown(FILE),
            NAMES.join(", ")
        );
    }
    let responses: Vec<_> = questions.par_iter().map(|selected| answers(selected, &sentences, votes, checks)).collect();
    let failed = responses.iter().enumerate().filter(|(_, answers)| answers.is_none());
    let failures = failed.map(|(row, _)| (row, "no template sentence for it passes the checks".into())).collect();
    Ok(Written { responses, failures, ..Written::default() })
}

fn answers(
    selected: &Selected,
    sentences: &BTreeMap<String, Vec<String>>,
    reader: &VoteReader,
    checks: &Checks,
) -> Option<Pair> {
    let question = &selected.question;
    let (votes, asked) = (reader.read(&question.text, &question.answers), reader.asked(&question.text));
    let category = selected.categories.iter().next().unwrap_or(Category::NotSure).name();
    let stance = votes.stance(&asked);
    let lists = match stance {
        _ if selected.counter_example => ["plain", ""],
        Stance::Absent => ["absent", category],
        Stance::Unknowable => ["unknowable", category],
        Stance::Likely => ["likely", category],
        Stance::Scattered => [category, ""],
    };
    let mut values = values(&question.text, &votes, asked.kind);
    if stance == Stance::Unknowable {
        values[4] = None;
    }
    let start = idkgen_data::stable_hash("offline", &question.id) as usize;
    let candidates = lists.iter().filter_map(|list| sentences.get(*list)).flat_map(|list| {
        let mut filled: Vec<_> = list.iter().filter_map(|sentence| fill(sentence, &values)).collect();
        let length = filled.len().max(1);
        filled.rotate_left(start % length);
        filled
    });
    checks.of(selected.subject(), |reject| {
        let mut passing = candidates.filter(|sentence| reject(sentence).is_none());
        let first = passing.next()?;
        Some(Pair::new(&first, passing.next().as_ref().unwrap_or(&first)))
    })
}

fn values(question: &str, votes: &Votes, kind: Kind) -> Values {
    // A bare answer may lack its article ("dog", "on table"), so it stands in quotes unless it needs none.
    let cite = |answer: &str| {
        let is_bare =
            matches!(answer, "yes" | "no") || answer.bytes().all(|byte| byte.is_ascii_digit()) || kind == Kind::Colour;
        if is_bare { answer.to_owned() } else { format!("\"{}\"", answer.replace('"', "")) }
    };
    let clause = clause::embed(question);
    let options: Vec<_> = votes.options().into_iter().map(cite).collect();
    let denied = votes.tally.iter().filter(|tally| tally.doubt == Some(Category::FalseQuestion));
    let is_named = |thing: &&str| {
        question.to_lowercase().contains(&format!(" {thing}")) && !thing.contains(" is") && !thing.contains(" are")
    };
    let thing = denied
        .filter_map(|tally| tally.answer.strip_prefix("no ").or_else(|| tally.answer.strip_prefix("there is no ")))
        .find(is_named);
    [
        clause.clone(),
        clause.is_none().then(|| question.replace('"', "'")),
        votes.leading().map(cite),
        votes
            .leading()
            .map(|answer| answer.chars().take(1).flat_map(char::to_uppercase).chain(answer.chars().skip(1)).collect()),
        options.split_last().map(|(last, rest)| format!("{} or {last}", rest.join(", "))),
        thing.map(String::from),
    ]
}

/// One pass, so that braces in a question stay text.
fn fill(sentence: &str, values: &Values) -> Option<String> {
    let mut pieces = sentence.split('{');
    let mut text = String::from(pieces.next()?);
    for piece in pieces {
        let (name, rest) = piece.split_once('}')?;
        text += values[NAMES.iter().position(|known| *known == name)?].as_ref()?;
        text += rest;
    }
    Some(text)
}
