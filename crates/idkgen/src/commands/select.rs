use std::path::PathBuf;

use anyhow::Result;
use idkgen_data::select::Row;
use idkgen_data::{atomic, files};

use crate::config::Config;
use crate::flags::{InputFlags, SelectFlags};
use crate::plan::{self, Plan};
use crate::prompts;
use crate::summary::Done;

/// Pick the questions that people could not answer, and write them with the reasons
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  idkgen select questions.json annotations.json -o test.jsonl --select consensus --answerable 1"
)]
pub struct Args {
    #[command(flatten)]
    input: InputFlags,
    /// The rows, which are a valid INPUT
    #[arg(short, long, value_name = "FILE.jsonl")]
    output: PathBuf,
    #[command(flatten)]
    selection: SelectFlags,
}

pub fn run(args: &Args) -> Result<Done> {
    files::will_write(&args.output)?;
    let config = Config::load(&args.input.config)?;
    let phrases = prompts::phrases_in_force(&config)?;
    let plan = Plan::new(&args.input, &args.selection, &config, &phrases)?;
    atomic::write(&args.output, |out| {
        atomic::json_lines(out, plan.selected.iter().map(|selected| Row::new(selected, &plan.votes, Vec::new())))
    })?;
    let summary = plan.summary();
    let text = format!("{}\nWrote {}.", plan::describe(&summary), args.output.display());
    Ok(Done::new(summary, text))
}
