//! Makes training data that teaches vision-language models to say "I don't know". This is the command line:
//! `settings` and `prompts` resolve what the user gave, `pipeline` does the work, and `output` writes it down.

mod commands;
mod output;
mod pipeline;
mod prompts;
mod settings;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use terminal::advice::{self, Status};
use terminal::say;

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

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    terminal::start_logging(cli.verbose);
    let outcome = terminal::signals::listen().and_then(|()| terminal::without_panics(|| cli.command.run()));
    let error = match outcome {
        Ok(done) => {
            let shown =
                if cli.json { terminal::print(&format!("{:#}", done.summary)) } else { terminal::print(&done.text) };
            if cli.json && !done.text.is_empty() {
                say!("{}", done.text);
            }
            match done.stop.or(shown.err()) {
                None if done.incomplete => return ExitCode::from(Status::Incomplete as u8),
                None => return ExitCode::SUCCESS,
                Some(error) => error,
            }
        }
        Err(error) => error,
    };
    const GO_ON: &str = "All that was paid for is kept; run the same command again to go on.";
    let status = Status::of(&error);
    match status {
        Status::Interrupted => say!("Interrupted. {GO_ON}"),
        Status::Incomplete => say!("stopped: {}\n{GO_ON}", advice::on_error(&error)),
        Status::Failed => say!("error: {}", advice::on_error(&error)),
    }
    ExitCode::from(status as u8)
}
