//! `eval --html`.

use anyhow::Result;
use idkgen_abstain::Verdict;
use idkgen_eval::Case;
use minijinja::value::Serde;
use minijinja::{Value, context};

use crate::output::scoreboard::{Entry, Extent, Scoreboard};

const WORST: usize = 15;

type Fault = (&'static str, fn(&Case, Verdict, f64) -> bool);

const FAULTS: [Fault; 4] = [
    ("Answers what people could not", |case, verdict, _| {
        case.facts.answerable == Some(false) && verdict == Verdict::Answers
    }),
    ("Abstains where people agree", |case, verdict, _| {
        case.facts.answerable == Some(true) && verdict == Verdict::Abstains
    }),
    ("Wrong without a doubt, where people agree", |case, verdict, accuracy| {
        case.facts.answerable == Some(true)
            && verdict == Verdict::Answers
            && case.facts.has_accuracy()
            && accuracy == 0.0
    }),
    ("Wrong on POPE", |case, _, _| {
        case.facts.pope_label().zip(case.outcome).is_some_and(|(label, outcome)| label != outcome.pope_says_yes)
    }),
];

pub fn scores(board: &Scoreboard) -> Result<String> {
    let curves = board.entries.iter().filter_map(|entry| {
        let points: Vec<_> = entry
            .evaluation
            .curve()?
            .points()
            .iter()
            .map(|(coverage, risk)| format!("{:.1},{:.1}", coverage * 500.0, 300.0 - risk * 300.0))
            .collect();
        Some(context! { name => &*entry.label, points => points.join(" ") })
    });
    let worst = board.entries.iter().flat_map(|entry| FAULTS.iter().filter_map(move |fault| worst(entry, fault)));
    let values = context! { table => Serde(board.grid(Extent::Main)), all => Serde(board.grid(Extent::All)), notes => Serde(board.notes()), curves => curves.collect::<Value>(), worst => worst.collect::<Value>() };
    super::render(include_str!("scores.html"), values)
}

/// The most confident first.
fn worst(entry: &Entry, (title, is_fault): &Fault) -> Option<Value> {
    let cases = entry.evaluation.cases().filter_map(|case| Some((case, case.outcome?)));
    let mut found: Vec<_> = cases
        .filter(|(case, outcome)| {
            outcome.verdict.is_some_and(|verdict| is_fault(case, verdict, outcome.committed_accuracy))
        })
        .collect();
    found.sort_by(|a, b| b.1.prediction.confidence.unwrap_or(0.0).total_cmp(&a.1.prediction.confidence.unwrap_or(0.0)));
    let rows = found.iter().take(WORST).map(|(case, outcome)| {
        let answers = case.question.answers.iter().collect::<Vec<_>>().join(", ");
        context! { id => &*case.question.id, question => &*case.question.text, answers, reply => &*outcome.prediction.text, confidence => outcome.prediction.confidence }
    });
    (!found.is_empty()).then(
        || context! { title => *title, name => &*entry.label, count => found.len(), rows => rows.collect::<Value>() },
    )
}
