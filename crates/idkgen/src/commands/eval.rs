use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use idkgen_data::read::{self, Needs, Predictions};
use idkgen_data::{atomic, files};
use idkgen_eval::{Evaluation, Gold, Readers};

use crate::output::pages;
use crate::output::scoreboard::paper::TableFormat;
use crate::output::scoreboard::{Entry, Extent, Scoreboard};
use crate::output::summary::Done;
use crate::prompts;
use crate::settings::flags::ConfigFlags;
use crate::settings::load_config;
use crate::terminal::say;

/// Score predictions: the paper's measures, and how well a model abstains
#[derive(clap::Args)]
#[command(
    override_usage = "idkgen eval <PREDICTIONS>... [--gold <INPUT>...] [OPTIONS]",
    after_help = "Example:\n  idkgen eval base.jsonl tuned.jsonl --gold questions.json annotations.json --html scores.html"
)]
pub struct Args {
    /// One file for each model; the first is the base that the others are compared with
    #[arg(required = true, value_name = "PREDICTIONS")]
    predictions: Vec<PathBuf>,
    /// The questions with their human answers or labels. Without them, the verdicts are counted
    #[arg(long, num_args = 1.., value_name = "INPUT")]
    gold: Vec<PathBuf>,
    /// A model's name in the tables; one for each file [default: the file's name]
    #[arg(long, value_name = "NAME")]
    label: Vec<String>,
    /// Show every score, by its JSON key, and not only the main ones
    #[arg(long)]
    all: bool,
    /// Print the scores as a table to paste elsewhere
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    table: Option<TableFormat>,
    /// Write a row for each prediction
    #[arg(long, value_name = "FILE.jsonl")]
    details: Option<PathBuf>,
    /// Write a page with the scores, the risk-coverage plot and every mistake
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Show the photos from this folder in that page
    #[arg(long, value_name = "DIR", requires = "html")]
    images: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlags,
}

struct Inputs {
    files: Vec<Predictions>,
    /// One for all the files, or with no gold a stand-in for each.
    golds: Vec<Gold>,
    readers: Readers,
}

pub fn run(args: &Args) -> Result<Done> {
    args.details.iter().chain(&args.html).try_for_each(|output| files::will_write(output))?;
    let labels = labels(args)?;
    let inputs = read_inputs(args)?;
    let board = score(args, &inputs, labels)?;
    let extent = if args.all { Extent::All } else { Extent::Main };
    if let Some(path) = &args.details {
        atomic::write(path, |out| atomic::json_lines(out, board.details()))?;
    }
    if let Some(path) = &args.html {
        let link = |images| pages::link_to_images(images, atomic::create_parent(path)?);
        let page = pages::scores(&board, args.images.as_deref().map(link).transpose()?.as_deref())?;
        atomic::write(path, |out| out.write_all(page.as_bytes()))?;
    }
    let mut done = Done::new(board.summary(), board.text(extent));
    if let Some(format) = args.table {
        done.text = board.table(format, extent)?;
        done.summary["table"] = done.text.as_str().into();
        board.notes_as_text("").lines().for_each(|line| say!("{line}"));
    }
    drop(board);
    // The process is about to end, and freeing millions of strings one by one would only hold that up.
    std::mem::forget(inputs);
    Ok(done)
}

fn labels(args: &Args) -> Result<Vec<String>> {
    let (given, files) = (args.label.len(), &args.predictions);
    if given > 0 {
        ensure!(
            given == files.len(),
            "there are {given} labels for {} files of predictions; give --label once for each, in their order",
            files.len()
        );
        return Ok(args.label.clone());
    }
    let short = |path: &PathBuf| {
        let name =
            if path.extension().is_some_and(|ending| ending == "gz") { path.with_extension("") } else { path.clone() };
        Path::new(name.file_stem().unwrap_or_default()).display().to_string()
    };
    let are_distinct = files.iter().map(short).collect::<HashSet<_>>().len() == files.len();
    Ok(files.iter().map(|path| if are_distinct { short(path) } else { path.display().to_string() }).collect())
}

fn read_inputs(args: &Args) -> Result<Inputs> {
    let config = load_config(&args.config)?;
    let phrases = prompts::phrases_in_force(&config)?;
    let options = read::ReadOptions { image_template: None, ..config.read_options(None)? };
    let read_gold = || (!args.gold.is_empty()).then(|| read::read_questions(&args.gold, Needs::Scoring, &options));
    let read_the_rest = || {
        let files = args
            .predictions
            .iter()
            .enumerate()
            .map(|(at, path)| read::read_predictions(path, &config.columns.for_file(at, args.predictions.len())));
        anyhow::Ok((files.collect::<Result<Vec<_>, _>>()?, Readers::new(&phrases, config.votes)?))
    };
    let (questions, rest) = rayon::join(read_gold, read_the_rest);
    let (questions, (files, readers)) = (questions.transpose()?, rest?);
    read::require_names(&config.columns, questions.as_ref(), &files)?;
    let golds = match questions {
        Some(questions) => vec![Gold::new(questions.rows, &readers)],
        None => files.iter().map(|file| Gold::absent(&file.rows, &readers)).collect(),
    };
    Ok(Inputs { files, golds, readers })
}

fn score<'a>(args: &Args, inputs: &'a Inputs, labels: Vec<String>) -> Result<Scoreboard<'a>> {
    let mut entries = Vec::<Entry>::new();
    for (at, (label, gold)) in labels.into_iter().zip(inputs.golds.iter().cycle()).enumerate() {
        let (file, predictions) = (args.predictions[at].display().to_string(), &inputs.files[at]);
        let evaluation = Evaluation::new(gold, &predictions.rows, &inputs.readers).with_context(|| file.clone())?;
        predictions.refuse_the_reference(|| evaluation.repeats_the_gold()).with_context(|| file.clone())?;
        let compared = |base: &Entry| {
            idkgen_eval::compare(&base.evaluation, &evaluation).with_context(|| format!("{} and {file}", base.file))
        };
        let comparison = entries.first().filter(|_| !gold.is_absent).map(compared).transpose()?;
        let chosen_column = predictions.chosen_column.as_deref();
        entries.push(Entry { scores: evaluation.scores(), file, label, chosen_column, evaluation, comparison });
    }
    Ok(Scoreboard::new(entries))
}
