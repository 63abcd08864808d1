//! `eval --html`: the main scores, and every mistake.

use anyhow::Result;
use idkgen_eval::risk::Point;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde::Serialize;

use super::mistakes::{self, Mistake, Mistaken};
use super::page::Page;
use crate::output::scoreboard::{Entry, Extent, ScoreRow, Scoreboard};

const PAGE: Page = Page { template: include_str!("scores.html"), scripts: &[include_str!("scores.js")] };
/// More than a model gets wrong on all of VQAv2 val.
const MAX_LISTED: usize = 100_000;
/// Of the plot in `scores.html`.
const WIDTH: f64 = 500.0;
const HEIGHT: f64 = 300.0;

#[derive(Serialize)]
struct ScriptData<'a> {
    rows: &'a [Mistaken<'a>],
    models: &'a [&'a str],
    images: Option<&'a str>,
}

/// `images` is a link to their folder.
pub fn scores(board: &Scoreboard, images: Option<&str>) -> Result<String> {
    let models: Vec<_> = board.entries.iter().map(|entry| entry.label.as_str()).collect();
    let found = mistakes::find(&board.entries);
    let listed = &found[..found.len().min(MAX_LISTED)];
    let kind = |mistake: Mistake| {
        let count = |model| found.iter().filter(|row| row.has(model, mistake)).count();
        context! { name => mistake.name(), counts => Vec::from_iter((0..models.len()).map(count)) }
    };
    let kinds = Mistake::ALL.into_iter().filter(|&mistake| mistake != Mistake::LostOnBase || models.len() > 1);
    let values = context! {
        main => Vec::from_iter(board.rows(Extent::Main).iter().map(|row| card(board, row, &models))),
        all => Serde(board.grid(Extent::All)),
        notes => Serde(board.notes()),
        curves => Vec::from_iter(board.entries.iter().filter_map(curve)),
        kinds => Vec::from_iter(kinds.map(kind)),
        models => Serde(&models),
        total => found.len(),
        listed => listed.len(),
        has_gold => !board.entries[0].evaluation.gold.is_absent,
        has_images => images.is_some(),
    };
    PAGE.render(values, &ScriptData { rows: listed, models: &models, images })
}

fn card(board: &Scoreboard, row: &ScoreRow, models: &[&str]) -> Value {
    let figures = row.cells.iter().zip(models).filter_map(|(cell, &model)| {
        let score = cell.score?;
        Some(context! { model, value => format!("{:.1}", score.value), interval => format!("{:.1} to {:.1}", score.low, score.high) })
    });
    let name = match board.threshold_source(row) {
        Some(model) => format!("Accuracy of {model} by a threshold, answering as many as"),
        None => row.name.clone(),
    };
    context! { name, better => row.better.word(), n => row.counts(), figures => Vec::from_iter(figures) }
}

fn curve(entry: &Entry) -> Option<Value> {
    let points = entry.evaluation.curve()?.points();
    let points =
        points.iter().map(|Point { coverage, risk }| format!("{:.1},{:.1}", coverage * WIDTH, (1.0 - risk) * HEIGHT));
    Some(context! { name => &*entry.label, points => Vec::from_iter(points).join(" ") })
}
