//! ms-swift.

use std::borrow::Cow;

use serde::Serialize;

use super::chats::{Chat, json_by_name, write_tagged_chats};
use super::format::{Format, Purpose};
use crate::dialogue::{Dialogue, Turn};

pub const FORMAT: Format = Format {
    name: "swift",
    file_name: "idk.jsonl",
    grouping: None,
    write: write_tagged_chats,
    write_preferences: Some(|out, path, dialogues| json_by_name(out, path, dialogues.iter().map(Pair::new))),
    finish: |written, about| {
        let flags = written
            .files
            .iter()
            .zip(["dataset", "val_dataset"])
            .map(|(file, flag)| format!(" --{flag} {}", shell_words::quote(&file.path.to_string_lossy())));
        let command = if written.purpose == Purpose::Preference { "rlhf --rlhf_type dpo" } else { "sft" };
        Ok(format!(
            "Train with:\n  ROOT_IMAGE_DIR={} swift {command} --model MODEL{}",
            shell_words::quote(&about.images()),
            flags.collect::<String>()
        ))
    },
};

#[derive(Serialize)]
struct Pair<'a> {
    #[serde(flatten)]
    chosen: Chat<'a, Cow<'a, str>>,
    rejected_response: &'a str,
}

impl<'a> Pair<'a> {
    fn new(dialogue: &'a Dialogue) -> Self {
        Self { chosen: Chat::new(dialogue, Turn::tagged), rejected_response: dialogue.preference().rejected.text }
    }
}
