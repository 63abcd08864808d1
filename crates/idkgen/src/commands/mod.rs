//! One file for each subcommand.

mod batch;
mod cache;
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

use crate::output::summary::Done;

#[derive(clap::Subcommand)]
pub enum Command {
    Run(run::Args),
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
        }
    }
}
