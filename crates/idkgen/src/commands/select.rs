use std::path::PathBuf;

use anyhow::Result;
use idkgen_data::select::Selected;
use idkgen_data::{Record, atomic, files};
use rayon::prelude::*;
use serde_json::json;

use crate::output::summary::Done;
use crate::pipeline::choose;
use crate::pipeline::read;
use crate::prompts::PromptSet;
use crate::settings::flags::{InputFlags, SelectFlags};
use crate::settings::load_config;

/// Records are made on all cores, and never all held at once.
const ROWS_AT_A_TIME: usize = 4096;

/// Pick the questions that people could not answer, and write each with its stance
#[derive(clap::Args)]
#[command(after_help = "Example:\n  idkgen select questions.json annotations.json -o test.jsonl")]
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
    let config = load_config(&args.input.config)?;
    let set = PromptSet::load(args.selection.prompts.as_deref(), &config)?;
    let input = read::read(&args.input, &args.selection, &config, &set)?;
    let chosen = choose::choose(input, choose::options(&args.input, &args.selection, &config, set.repertoire), &set)?;
    let record =
        |row: &Selected| Record::new(row, &set.reader.votes, &set.columns.names, row.reviewed_replies.to_vec());
    let records = chosen.rows.chunks(ROWS_AT_A_TIME).flat_map(|rows| rows.par_iter().map(record).collect::<Vec<_>>());
    atomic::write(&args.output, |out| atomic::json_lines(out, records))?;
    let counts = chosen.counts();
    if counts.replies_reviewed > 0 {
        tracing::warn!("`run` does not take replies from its input, so give it the same --review");
    }
    Ok(Done::new(json!(counts), format!("{counts}\nWrote {}.", args.output.display())))
}
