use std::path::PathBuf;

use anyhow::Result;
use idkgen_abstain::{Judge, Phrases};
use idkgen_data::mix::{self, Recipe};
use serde_json::json;

use crate::output::counted;
use crate::output::summary::Done;
use crate::settings::flags::count;

/// Shuffle IDK dialogues into other training data
#[derive(clap::Args)]
#[command(after_help = "Example:\n  idkgen mix llava_v1_5_mix665k.json out/dialogues.json --repeat 1,10 -o mixed.json")]
#[command(group = clap::ArgGroup::new("recipe").required(true).args(["repeat", "sample"]))]
pub struct Args {
    /// Dialogues, all as LLaVA's `conversations` or all as `messages`
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A JSON array, or JSON Lines if it ends in .jsonl
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How many times each file goes in; 1,10 is the LLaVA-1.5 recipe
    #[arg(long, value_name = "N,N", value_delimiter = ',')]
    repeat: Vec<u32>,
    /// Draw from each file in proportion to the square root of its size, as InstructBLIP does
    #[arg(long, value_parser = ["sqrt"], requires = "total")]
    sample: Option<String>,
    /// How many rows to draw
    #[arg(long, value_name = "N", conflicts_with = "repeat", value_parser = count::<u64>)]
    total: Option<u64>,
    /// For the draw and the shuffle
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// Keep base exchanges that answer a question which the IDK data declines
    #[arg(long)]
    keep_conflicts: bool,
}

pub fn run(args: &Args) -> Result<Done> {
    idkgen_data::files::will_write(&args.output)?;
    let recipe = args.total.map_or_else(|| Recipe::Repeat(args.repeat.clone()), Recipe::Sqrt);
    let judge = (!args.keep_conflicts).then(|| Judge::new(&Phrases::english())).transpose()?;
    let sources = mix::mix(&args.files, &args.output, &recipe, args.seed, judge.as_ref())?;
    let rows: u64 = sources.iter().map(|source| source.rows_written).sum();
    let conflicts: usize = sources.iter().map(|source| source.conflicts_dropped).sum();
    let mut text: String = sources
        .iter()
        .map(|source| {
            format!(
                "{:6.2}%  {} rows from the {} in {}\n",
                source.share,
                source.rows_written,
                source.rows_read,
                source.path.display()
            )
        })
        .collect();
    if !args.keep_conflicts {
        text += &format!(
            "Dropped {}: base exchanges that answer a question which the IDK data declines.\n",
            counted(conflicts, "conflict")
        );
    }
    if args.sample.is_some() {
        let ratios: Vec<_> = sources.iter().map(|source| format!("{:.4}", source.share / 100.0)).collect();
        let named: Vec<_> = sources
            .iter()
            .zip(&ratios)
            .map(|(source, ratio)| {
                format!("{}: {ratio}", json!(source.path.file_stem().unwrap_or_default().to_string_lossy()))
            })
            .collect();
        text += &format!(
            "For a trainer that samples by itself:\n  LAVIS, with runner_iter:  train_dataset_ratios: {{{}}}  (with the names under `datasets:` as its keys)\n  LLaMA-Factory, with mix_strategy interleave_over:  interleave_probs: {}\n",
            named.join(", "),
            ratios.join(",")
        );
    }
    text += &format!("Wrote {} to {}.", counted(rows, "row"), args.output.display());
    Ok(Done::new(json!({"rows": rows, "conflicts_dropped": conflicts, "sources": sources}), text))
}
