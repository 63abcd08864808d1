use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use idkgen_abstain::Phrases;
use idkgen_data::atomic;
use include_dir::{Dir, DirEntry};
use serde_json::json;

use crate::output::counted;
use crate::output::summary::Done;
use crate::settings::builtin;

/// Write the built-in config/, prompts/ and phrases/ out for editing. Nothing is overwritten
#[derive(clap::Args)]
#[command(after_help = "Example:\n  idkgen init my-job")]
pub struct Args {
    /// Where to write them
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: &Args) -> Result<Done> {
    let mut files = Vec::new();
    list(&builtin::CONFIGS, &args.folder.join("config"), &mut files);
    list(&builtin::PROMPTS, &args.folder.join("prompts"), &mut files);
    let phrases = args.folder.join(builtin::PHRASES_FOLDER);
    files.extend(
        Phrases::ENGLISH.iter().map(|file| (phrases.join(file.name), builtin::phrases_as_config(file).into_bytes())),
    );
    let (kept, new): (Vec<_>, Vec<_>) = files.into_iter().partition(|(path, _)| path.symlink_metadata().is_ok());
    for (path, content) in &new {
        atomic::write(path, |out| out.write_all(content))?;
    }
    let text = format!(
        "Wrote {}, and kept {} already there. Edits take effect with --config {}, which uses the prompts beside it; add another --config for each file of phrases that you edit.",
        counted(new.len(), "file"),
        kept.len(),
        args.folder.join("config/openai.toml").display()
    );
    Ok(Done::new(json!({"written": new.len(), "kept": kept.len()}), text))
}

fn list(folder: &Dir<'static>, root: &Path, files: &mut Vec<(PathBuf, Vec<u8>)>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => list(inner, root, files),
            DirEntry::File(file) => files.push((root.join(file.path()), file.contents().into())),
        }
    }
}
