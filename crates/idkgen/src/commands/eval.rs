use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use idkgen_abstain::{Judge, Verdict, VoteReader};
use idkgen_data::atomic;
use idkgen_data::read::{self, Needs};
use idkgen_eval::{Evaluation, Gold};
use serde::Serialize;

use crate::config::Config;
use crate::flags::ConfigFlags;
use crate::scoreboard::{Entry, Scoreboard};
use crate::summary::{Done, refuse_overwriting};
use crate::{pages, prompts};

/// Score predictions: the paper's measures, and how well a model abstains
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  idkgen eval base.jsonl tuned.jsonl --gold questions.json annotations.json --html scores.html"
)]
pub struct Args {
    /// One file for each model; the first is the base that the others are compared with
    #[arg(required = true, value_name = "PREDICTIONS")]
    predictions: Vec<PathBuf>,
    /// The questions with their human answers or labels
    #[arg(long, required = true, num_args = 1.., value_name = "INPUT")]
    gold: Vec<PathBuf>,
    /// Write a row for each prediction
    #[arg(long, value_name = "FILE.jsonl")]
    details: Option<PathBuf>,
    /// Write a page with the scores, the risk-coverage plot and the worst cases
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlags,
}

pub fn run(args: &Args) -> Result<Done> {
    for output in args.details.iter().chain(&args.html) {
        refuse_overwriting(output, args.predictions.iter().chain(&args.gold))?;
    }
    let config = Config::load(&args.config)?;
    let phrases = prompts::phrases_in_force(&config)?;
    let options = config.read_options(None)?;
    let read_the_rest = || {
        let files = args.predictions.iter().map(|path| read::read_predictions(path, &config.columns));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        anyhow::Ok((files, Judge::new(&phrases)?, VoteReader::new(&phrases, config.votes)?))
    };
    let (questions, rest) = rayon::join(|| read::read_questions(&args.gold, Needs::Scoring, &options), read_the_rest);
    let (questions, (files, judge, votes)) = (questions?, rest?);
    let gold = Gold::new(questions, &votes);

    let mut entries = Vec::<Entry>::new();
    for (path, predictions) in args.predictions.iter().zip(&files) {
        let name = path.display().to_string();
        let evaluation = Evaluation::new(&gold, predictions, &judge).with_context(|| name.clone())?;
        let compared = |base: &Entry| {
            idkgen_eval::compare(&base.evaluation, &evaluation).with_context(|| format!("{} and {name}", base.name))
        };
        let comparison = entries.first().map(compared).transpose()?;
        entries.push(Entry { scores: evaluation.scores(), name, evaluation, comparison });
    }
    let board = Scoreboard(entries);
    if let Some(path) = &args.details {
        atomic::write(path, |out| {
            atomic::json_lines(out, board.0.iter().flat_map(|entry| details(entry, board.0.len() > 1)))
        })?;
    }
    if let Some(path) = &args.html {
        let page = pages::scores(&board)?;
        atomic::write(path, |out| out.write_all(page.as_bytes()))?;
    }
    let done = Done::new(board.summary(), board.text());
    drop(board);
    // The process is about to end, and freeing millions of strings one by one would only hold that up.
    std::mem::forget((gold, files));
    Ok(done)
}

#[derive(Serialize)]
struct Detail<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    question_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    split: Option<&'a str>,
    question: &'a str,
    prediction: &'a str,
    keyword: bool,
    verdict: Verdict,
    answerable: Option<bool>,
    accuracy: Option<f64>,
    accuracy_committed: Option<f64>,
}

fn details<'a>(entry: &'a Entry, name_file: bool) -> impl Iterator<Item = Detail<'a>> {
    entry.evaluation.cases().filter_map(move |case| {
        let outcome = case.outcome?;
        let percent = |accuracy: f64| case.facts.has_several_answers.then_some(100.0 * accuracy);
        Some(Detail {
            file: name_file.then_some(&entry.name),
            question_id: &case.question.id,
            split: case.question.pope_split.as_deref(),
            question: &case.question.text,
            prediction: &outcome.prediction.text,
            keyword: outcome.keyword,
            verdict: outcome.verdict,
            answerable: case.facts.answerable,
            accuracy: percent(outcome.accuracy),
            accuracy_committed: percent(outcome.committed_accuracy),
        })
    })
}
