//! The configs and prompt sets inside the binary.

use include_dir::{Dir, include_dir};

pub static CONFIGS: Dir = include_dir!("$CARGO_MANIFEST_DIR/config");
pub static PROMPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

pub fn text(folder: &Dir<'static>, path: &str) -> Option<&'static str> {
    folder.get_file(path)?.contents_utf8()
}

pub fn names(folder: &Dir) -> String {
    let stems = folder.entries().iter().filter_map(|entry| entry.path().file_stem()?.to_str());
    stems.collect::<Vec<_>>().join(", ")
}
