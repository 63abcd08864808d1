//! The configs and prompt sets inside the binary.

use std::path::Path;

use idkgen_abstain::PhraseFile;
use include_dir::{Dir, include_dir};

pub static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/config");
pub static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");
/// Where `init` writes the phrase lists.
pub const PHRASES_FOLDER: &str = "phrases";

pub fn text(folder: &Dir<'static>, path: &str) -> Option<&'static str> {
    folder.get_file(path)?.contents_utf8()
}

pub fn names(folder: &Dir) -> String {
    let stems = folder.entries().iter().filter_map(|entry| entry.path().file_stem()?.to_str());
    stems.collect::<Vec<_>>().join(", ")
}

pub fn config(name: &Path) -> Option<&'static str> {
    text(&CONFIGS, &format!("{}.toml", name.display()))
}

pub fn phrases_as_config(file: &PhraseFile) -> String {
    let usage = format!(
        "# To use your edits, add --config {PHRASES_FOLDER}/{}. A list that you delete stays as built in.",
        file.name
    );
    format!("{usage}\n[phrases]\n\n{}", file.text)
}
