//! Makes training data that teaches vision-language models to say "I don't know". This is the command line:
//! `settings` and `prompts` resolve what the user gave, `pipeline` does the work, and `output` writes it down.

mod commands;
mod output;
mod pipeline;
mod prompts;
mod settings;
mod terminal;

use std::ffi::OsString;

use clap::Parser;
use commands::Cli;
use output::summary::Done;
use serde_json::json;
use terminal::advice::{self, Status};
use terminal::say;

/// Runs the command that the arguments name, after the program's own name. Returns the exit status.
pub fn main(arguments: Vec<OsString>) -> u8 {
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => return explain_usage(&error, &arguments) as u8,
    };
    terminal::start_logging(cli.verbose);
    let outcome = terminal::signals::listen().and_then(|()| terminal::without_panics(|| cli.command.run()));
    conclude(outcome.unwrap_or_else(Done::failed), cli.json) as u8
}

/// Also for `--help` and `--version`, which clap hands back as errors.
fn explain_usage(error: &clap::Error, arguments: &[OsString]) -> Status {
    let _ = error.print();
    if !error.use_stderr() {
        return Status::Done;
    }
    if arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json") {
        let text = error.to_string();
        let message = text.trim_start_matches("error: ").split("\n\nUsage:").next().unwrap_or_default();
        let message = message.trim_end().trim_end_matches("For more information, try '--help'.").trim_end();
        let _ = terminal::print(&format!("{:#}", json!({"error": message, "status": Status::Usage as u8})));
    }
    Status::Usage
}

fn conclude(Done { mut summary, text, incomplete, stop }: Done, as_json: bool) -> Status {
    if let Some(error) = &stop {
        summary["error"] = advice::on_error(error).into();
        summary["status"] = (Status::of(error) as u8).into();
    }
    let shown = if as_json { terminal::print(&format!("{summary:#}")) } else { terminal::print(&text) };
    if as_json && !text.is_empty() {
        say!("{text}");
    }
    let Some(error) = stop.or(shown.err()) else { return if incomplete { Status::Incomplete } else { Status::Done } };
    const GO_ON: &str = "All that was paid for is kept; run the same command again to go on.";
    let status = Status::of(&error);
    match status {
        Status::Interrupted => say!("Interrupted. {GO_ON}"),
        Status::Incomplete => say!("stopped: {}\n{GO_ON}", advice::on_error(&error)),
        _ => say!("error: {}", advice::on_error(&error)),
    }
    status
}
