use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use idkgen_data::atomic;
use serde_json::json;

use crate::output::pages::Report;
use crate::output::run_folder::{REPORT, RunFolder};
use crate::output::summary::Done;

/// Write a run's report.html again
#[derive(clap::Args)]
#[command(after_help = "Example:\n  idkgen report out --images coco")]
pub struct Args {
    /// The folder that `run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Show the photos from this folder
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Done> {
    let folder = RunFolder::new(&args.folder);
    let (run, rows) = (folder.record()?, folder.rows()?);
    let mut report = Report::default();
    rows.iter().for_each(|row| report.add(row));
    let page = report.render(&run, &folder.changes()?, args.images.as_deref(), &args.folder)?;
    let path = args.folder.join(REPORT);
    atomic::write(&path, |out| out.write_all(page.as_bytes()))?;
    Ok(Done::new(
        json!({"report": path.to_string_lossy(), "questions": rows.len()}),
        format!("Wrote {}.", path.display()),
    ))
}
