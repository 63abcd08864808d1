//! TRL's vision format: typed parts, and no `<image>` in the text.

use serde::Serialize;

use super::chats::{Chat, Message, json_by_name};
use super::format::{CardFacts, Format, Purpose, Written, quoted};
use crate::dialogue::{Dialogue, Preference, Turn};

pub const FORMAT: Format = Format {
    name: "messages",
    file_name: "idk.jsonl",
    grouping: None,
    write: |out, path, dialogues| json_by_name(out, path, dialogues.iter().map(|dialogue| Chat::new(dialogue, parts))),
    write_preferences: Some(|out, path, dialogues| json_by_name(out, path, dialogues.iter().map(Pair::new))),
    finish: |written, about| Ok(loading_code("json", written, about)),
};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part<'a> {
    Image,
    Text { text: &'a str },
}

#[derive(Serialize)]
struct Pair<'a> {
    id: &'a str,
    prompt: [Message<Vec<Part<'a>>>; 1],
    chosen: [Message<Vec<Part<'a>>>; 1],
    rejected: [Message<Vec<Part<'a>>>; 1],
    images: [&'a str; 1],
}

impl<'a> Pair<'a> {
    fn new(dialogue: &'a Dialogue) -> Self {
        let Preference { prompt, chosen, rejected } = dialogue.preference();
        let [prompt, chosen, rejected] = [prompt, chosen, rejected].map(|turn| [Message::new(&turn, parts)]);
        Self { id: &dialogue.id, prompt, chosen, rejected, images: [dialogue.image] }
    }
}

fn parts<'a>(turn: &Turn<'a>) -> Vec<Part<'a>> {
    turn.has_image.then_some(Part::Image).into_iter().chain([Part::Text { text: turn.text }]).collect()
}

pub fn loading_code(builder: &str, written: &Written, about: &CardFacts) -> String {
    let files: Vec<_> =
        written.files.iter().map(|file| format!("\"{}\": {}", file.split, quoted(file.path.display()))).collect();
    let trainer = if written.purpose == Purpose::Preference { "DPOTrainer" } else { "SFTTrainer" };
    format!(
        "For TRL's {trainer}, set max_length=None, since image tokens can fill the default of 1,024, and load it with:\n  \
         data = datasets.load_dataset(\"{builder}\", data_files={{{}}})\n  \
         data = data.map(lambda row: {{\"images\": [os.path.join({}, path) for path in row[\"images\"]]}})\n  \
         data = data.cast_column(\"images\", datasets.List(datasets.Image()))",
        files.join(", "),
        quoted(about.images())
    )
}
