use anyhow::Result;
use clap_complete::Shell;
use serde_json::json;

use crate::output::summary::Done;

/// Print a shell's script for completing commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:\n  idkgen completions bash > ~/.local/share/bash-completion/completions/idkgen")]
pub struct Args {
    /// The shell that will read it
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(args: &Args, mut command_line: clap::Command) -> Result<Done> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command_line, "idkgen", &mut script);
    let script = String::from_utf8(script)?;
    Ok(Done::new(json!({"script": script}), script))
}
