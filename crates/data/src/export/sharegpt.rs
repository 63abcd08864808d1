//! LLaMA-Factory, with its entry in `dataset_info.json`.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::chats::{Message, json_by_name, write_tagged_chats};
use super::format::{CardFacts, Format, Purpose, Written, quoted};
use crate::dialogue::{Dialogue, Preference, Turn};
use crate::{Error, Result, atomic};

pub const FORMAT: Format = Format {
    name: "sharegpt",
    file_name: "idk.json",
    grouping: None,
    write: write_tagged_chats,
    write_preferences: Some(|out, path, dialogues| json_by_name(out, path, dialogues.iter().map(Pair::new))),
    finish,
};

#[derive(Serialize)]
struct Pair<'a> {
    id: &'a str,
    messages: [Message<Cow<'a, str>>; 1],
    chosen: Message<Cow<'a, str>>,
    rejected: Message<Cow<'a, str>>,
    images: [&'a str; 1],
}

impl<'a> Pair<'a> {
    fn new(dialogue: &'a Dialogue) -> Self {
        let Preference { prompt, chosen, rejected } = dialogue.preference();
        let [prompt, chosen, rejected] = [prompt, chosen, rejected].map(|turn| Message::new(&turn, Turn::tagged));
        Self { id: &dialogue.id, messages: [prompt], chosen, rejected, images: [dialogue.image] }
    }
}

/// Adds to a registry that is there already, since users export straight into LLaMA-Factory's data folder.
fn finish(written: &Written, about: &CardFacts) -> Result<String> {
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
    for (file, key) in written.files.iter().zip(["dataset", "eval_dataset"]) {
        let name = entry_name(&file.path);
        next += &format!("\n  {key}: {}", quoted(&name));
        let mut entry = json!({
            "file_name": file.path.file_name().unwrap_or_default().to_string_lossy(),
            "formatting": "sharegpt",
            "columns": {"messages": "messages", "images": "images"},
            "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
        });
        if written.purpose == Purpose::Preference {
            entry["ranking"] = true.into();
            ["chosen", "rejected"].into_iter().for_each(|column| entry["columns"][column] = column.into());
        }
        registry.insert(name, entry);
    }
    if written.purpose == Purpose::Preference {
        next += "\n  stage: dpo";
    }
    atomic::write(&path, |out| Ok(serde_json::to_writer_pretty(out, &registry)?))?;
    let folder = atomic::create_parent(&path)?;
    Ok(format!("{next}\n  dataset_dir: {}\n  media_dir: {}", quoted(folder.display()), quoted(about.images())))
}

fn entry_name(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().replace(['.', ','], "_")
}
