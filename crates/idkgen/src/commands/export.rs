use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use idkgen_data::Record;
use idkgen_data::dialogue::Grouping;
use idkgen_data::export::{self, CardFacts, FORMATS, Format, Options, Purpose};
use idkgen_data::image::{self, Template};
use serde_json::json;

use crate::output::counted;
use crate::output::run_folder::RunFolder;
use crate::output::summary::Done;
use crate::settings::flags::{amount, share};

/// Write a run's dialogues in a trainer's format
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  idkgen export out --format llava -o idk.json --image-template 'coco/train2017/{id12}.jpg'"
)]
pub struct Args {
    /// The folder that `run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// For LLaVA, LLaMA-Factory, TRL, ms-swift, LAVIS or the Hugging Face Hub
    #[arg(long, value_parser = PossibleValuesParser::new(FORMATS.map(|format| format.name)).try_map(|name| FORMATS.into_iter().find(|format| format.name == name).ok_or("")))]
    format: &'static Format,
    /// A file, or a folder if it has no extension
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Rewrite each image path, from {id}, {id12}, {name} (the file name) and {path}
    #[arg(long, value_name = "TEXT")]
    image_template: Option<String>,
    /// Check that every image, under its new path, is in this folder
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// What makes a dialogue: an image, an image with one of each question's answers, or a single exchange
    #[arg(long, default_value = "image")]
    group_by: GroupBy,
    /// Write a chosen and a rejected reply for each exchange, for DPO; with messages, sharegpt or swift
    #[arg(long)]
    preference: bool,
    /// Ask this share of the exchanges for a single word or phrase, and give the bare answer or "Unanswerable"
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = share)]
    short: f64,
    /// Put this share of the images in a validation file beside the output
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = amount)]
    val_fraction: f64,
    /// For the validation split
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    /// For the Parquet data card, such as cc-by-4.0
    #[arg(long, value_name = "NAME")]
    license: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum GroupBy {
    Image,
    Answer,
    Exchange,
}

pub fn run(args: &Args) -> Result<Done> {
    ensure!(args.val_fraction < 1.0, "--val-fraction is {}; give a share below 1, such as 0.05", args.val_fraction);
    let folder = RunFolder::new(&args.folder);
    let (run, mut rows) = (folder.record()?, folder.rows()?);
    let sources: Vec<String> = run.recipe.inputs.iter().map(|input| image::file_name(&input.path).into()).collect();
    let from_validation =
        rows.iter().map(|row| &*row.image).take(100).chain(sources.iter().map(String::as_str)).any(names_validation);
    if let Some(template) = args.image_template.as_deref().map(str::parse::<Template>).transpose()? {
        let parts: Vec<_> = rows.iter().map(Record::image_parts).collect();
        let paths = template.paths(&parts);
        for (row, path) in rows.iter_mut().zip(paths).filter_map(|(row, path)| Some((row, path?))) {
            row.image = path.into();
        }
    }
    if let Some(images) = &args.images {
        image::check_all_exist(images, rows.iter().map(|row| &*row.image))?;
    }
    let about = CardFacts {
        sources,
        licence: args.license.clone(),
        writer: run.writing.model.unwrap_or("none; templates wrote the replies".into()),
        prompts: image::file_name(&run.recipe.prompts.name).into(),
        selection: run.recipe.selection.rule.name().into(),
        image_folder: args.images.as_ref().map(std::path::absolute).transpose()?,
    };
    let grouping = match args.group_by {
        GroupBy::Image => Grouping::Image,
        GroupBy::Answer => Grouping::Answer,
        GroupBy::Exchange => Grouping::Exchange,
    };
    let written = export::export(
        &rows,
        args.format,
        &args.output,
        &Options {
            purpose: if args.preference { Purpose::Preference } else { Purpose::Supervised },
            short: args.short,
            grouping,
            validation: args.val_fraction,
            seed: args.seed,
        },
        &about,
    )?;
    if from_validation {
        tracing::warn!(
            "this data comes from a validation split, which is the benchmark: a model trained on it cannot be scored on it. Generate from the train split"
        );
    }
    let mut files: String = written
        .files
        .iter()
        .map(|file| {
            format!(
                "Wrote {} with {} to {}.\n",
                counted(file.rows, "row"),
                counted(file.exchanges, "exchange"),
                file.path.display()
            )
        })
        .collect();
    if written.unpaired > 0 {
        files += &format!("Left out {} with no wrong reply to reject.\n", counted(written.unpaired, "question"));
    }
    let total = |count: fn(&export::File) -> usize| written.files.iter().map(count).sum::<usize>();
    let summary = json!({"format": args.format.name, "rows": total(|file| file.rows), "exchanges": total(|file| file.exchanges), "files": written.files, "shortened": written.shortened, "unpaired": written.unpaired, "from_validation_split": from_validation});
    Ok(Done::new(summary, files + &written.next))
}

/// As in `val2014/`, `VizWiz_val_1.jpg` or `VQAv2-IDK-val.json`.
fn names_validation(path: &str) -> bool {
    path.split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| ["val", "valid", "validation"].iter().any(|name| word.eq_ignore_ascii_case(name)))
}
