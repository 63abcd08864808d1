//! The `idkgen` command. Data flows one way: read, select, render, ask, check, assemble, write.

mod builtin;
mod checks;
mod commands;
mod config;
mod connect;
mod console;
mod drive;
mod flags;
mod generate;
mod offline;
mod pages;
mod plan;
mod prepare;
mod prompts;
mod run_folder;
mod scoreboard;
mod summary;

use std::process::ExitCode;

use clap::Parser;

use console::say;

const FAILED: u8 = 1;
const INCOMPLETE: u8 = 3;
const INTERRUPTED: u8 = 130;

/// Makes training data that teaches vision-language models to say "I don't know".
#[derive(Parser)]
#[command(
    version,
    after_help = "\
Example:
  idkgen run questions.json annotations.json -o out

Exit status: 0 done, 1 could not work, 2 wrong usage, 3 incomplete, 130 interrupted"
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Print the summary on standard output as one JSON object
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    /// Log more; twice for everything. RUST_LOG overrides it
    #[arg(short, long, global = true, action = clap::ArgAction::Count, help_heading = "Output")]
    verbose: u8,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    console::start_logging(cli.verbose);
    let outcome = console::without_panics(|| cli.command.run());
    let error = match outcome {
        Ok(done) => {
            let shown =
                if cli.json { console::print(&format!("{:#}", done.summary)) } else { console::print(&done.text) };
            if cli.json && !done.text.is_empty() {
                say!("{}", done.text);
            }
            match done.stop.or(shown.err()) {
                None => return ExitCode::from(if done.incomplete { INCOMPLETE } else { 0 }),
                Some(error) => error,
            }
        }
        Err(error) => error,
    };
    const GO_ON: &str = "All that was paid for is kept; run the same command again to go on.";
    let (status, message) = match error.downcast_ref() {
        Some(idkgen_client::Error::Interrupted) => (INTERRUPTED, format!("Interrupted. {GO_ON}")),
        Some(idkgen_client::Error::Exhausted(_)) => (INCOMPLETE, format!("stopped: {error:#}\n{GO_ON}")),
        _ => (FAILED, format!("error: {error:#}")),
    };
    say!("{message}");
    ExitCode::from(status)
}
