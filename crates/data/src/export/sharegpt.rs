//! LLaMA-Factory, with its entry in `dataset_info.json`.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{About, Format, Written, quoted, write_tagged_chats};
use crate::{Error, Result, atomic};

pub const FORMAT: Format =
    Format { name: "sharegpt", file_name: "idk.json", grouping: None, write: write_tagged_chats, finish };

/// Adds to a registry that is there already, since users export straight into LLaMA-Factory's data folder.
fn finish(written: &Written, about: &About) -> Result<String> {
    let path = written.train().with_file_name("dataset_info.json");
    let mut registry = Map::<String, Value>::new();
    if path.exists() {
        registry = serde_json::from_str(&crate::read::read_text_to_update(&path)?).map_err(|error| {
            Error::in_file(
                &path,
                format!(
                    "the entry cannot be added, since this is not a JSON object ({error}); mend it, or export elsewhere"
                ),
            )
        })?;
    }
    // An earlier export's validation file is gone by now.
    let is_gone = |entry: &Value| entry["file_name"].as_str().is_some_and(|file| !path.with_file_name(file).exists());
    let validation = entry_name(written.train()) + "_val";
    registry.retain(|name, entry| *name != validation || !is_gone(entry));
    let mut next =
        String::from("The entry is in dataset_info.json beside it. In LLaMA-Factory's training config, set:");
    for (file, key) in written.0.iter().zip(["dataset", "eval_dataset"]) {
        let name = entry_name(&file.path);
        next += &format!("\n  {key}: {}", quoted(&name));
        let entry = json!({
            "file_name": file.path.file_name().unwrap_or_default().to_string_lossy(),
            "formatting": "sharegpt",
            "columns": {"messages": "messages", "images": "images"},
            "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
        });
        registry.insert(name, entry);
    }
    atomic::write(&path, |out| Ok(serde_json::to_writer_pretty(out, &registry)?))?;
    let folder = atomic::create_parent(&path)?;
    Ok(format!("{next}\n  dataset_dir: {}\n  media_dir: {}", quoted(folder.display()), quoted(about.images())))
}

fn entry_name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().replace(['.', ','], "_")
}
