//! One file for each subcommand.

mod batch;
mod cache;
mod completions;
mod eval;
mod export;
mod init;
mod job;
mod mix;
mod predict;
mod report;
mod run;
mod select;

use anyhow::Result;
use clap::CommandFactory;

use crate::output::summary::Done;

/// Makes training data that teaches vision-language models to say "I don't know".
#[derive(clap::Parser)]
#[command(
    name = "idkgen",
    version,
    after_help = "\
Example:
  idkgen run questions.json annotations.json -o out

Exit status: 0 done, 1 could not work, 2 wrong usage, 3 incomplete, 130 interrupted"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the summary, or the error, on standard output as one JSON object
    #[arg(long, global = true, help_heading = "Output")]
    pub json: bool,
    /// Log more; twice for everything. RUST_LOG overrides it
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Output")]
    pub verbose: u8,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Run(Box<run::Args>),
    Select(select::Args),
    Report(report::Args),
    Export(export::Args),
    Mix(mix::Args),
    Predict(predict::Args),
    Eval(eval::Args),
    #[command(subcommand)]
    Batch(batch::Args),
    #[command(subcommand)]
    Cache(cache::Args),
    Init(init::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(&self) -> Result<Done> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Select(args) => select::run(args),
            Self::Report(args) => report::run(args),
            Self::Export(args) => export::run(args),
            Self::Mix(args) => mix::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Eval(args) => eval::run(args),
            Self::Batch(args) => batch::run(args),
            Self::Cache(args) => cache::run(args),
            Self::Init(args) => init::run(args),
            Self::Completions(args) => completions::run(args, Cli::command()),
        }
    }
}
