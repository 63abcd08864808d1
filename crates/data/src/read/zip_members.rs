//! Which files of a zip are the input.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Result;
use crate::error::fail;

/// The positions of the data files at or under `wanted`: the halves of a pair, or shards, but never two splits.
pub fn choose(names: &[String], wanted: &Path) -> Result<Vec<usize>> {
    let data = || names.iter().enumerate().filter(|(_, name)| is_data(name));
    let listed = || data().take(20).map(|(_, name)| name.escape_debug().to_string()).collect::<Vec<_>>().join(", ");
    let chosen: Vec<_> =
        data().filter(|(_, name)| Path::new(name).starts_with(wanted)).map(|(index, _)| index).collect();
    let splits: BTreeSet<_> = chosen.iter().filter_map(|&index| split_of(&names[index])).collect();
    match data().next() {
        None => fail!("the zip holds no JSON, JSON Lines, CSV, TSV, xlsx or Parquet file"),
        Some(_) if chosen.is_empty() => fail!("the zip has no {wanted:?}; it holds {}", listed()),
        Some(_) if splits.len() > 1 => fail!(
            "the zip holds several splits: {}. Pick one by adding its name to the zip's path, as in FILE.zip/{}",
            listed(),
            chosen
                .iter()
                .map(|&index| &names[index])
                .find(|name| split_of(name) == Some("train"))
                .unwrap_or(&names[chosen[0]])
                .escape_debug()
        ),
        Some(_) => Ok(chosen),
    }
}

fn split_of(name: &str) -> Option<&'static str> {
    name.to_ascii_lowercase().rsplit(|c: char| !c.is_ascii_alphabetic()).find_map(|word| match word {
        "train" | "training" => Some("train"),
        "val" | "valid" | "validation" | "dev" => Some("validation"),
        "test" | "testdev" | "testing" => Some("test"),
        _ => None,
    })
}

/// Leaves out licences, read-me files and the resource forks that a Mac adds.
fn is_data(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    !crate::image::file_name(&name).starts_with('.')
        && !name.starts_with("__macosx")
        && [".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".zip"]
            .iter()
            .any(|ending| name.ends_with(ending))
}
