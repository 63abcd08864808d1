//! TRL's vision format: typed parts, and no `<image>` in the text.

use serde::Serialize;

use super::{About, Chat, Format, Written, json_by_name, quoted};
use crate::dialogue::Turn;

pub const FORMAT: Format = Format {
    name: "messages",
    file_name: "idk.jsonl",
    grouping: None,
    write: |out, path, dialogues| json_by_name(out, path, dialogues.iter().map(|dialogue| Chat::new(dialogue, parts))),
    finish: |written, about| Ok(loading_code("json", written, about)),
};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Part<'a> {
    Image,
    Text { text: &'a str },
}

fn parts<'a>(turn: &Turn<'a>) -> Vec<Part<'a>> {
    turn.has_image.then_some(Part::Image).into_iter().chain([Part::Text { text: turn.text }]).collect()
}

pub fn loading_code(builder: &str, written: &Written, about: &About) -> String {
    let files: Vec<_> =
        written.0.iter().map(|file| format!("\"{}\": {}", file.split, quoted(file.path.display()))).collect();
    format!(
        "For TRL's SFTTrainer, set max_length=None, since image tokens can fill the default of 1,024, and load it with:\n  \
         data = datasets.load_dataset(\"{builder}\", data_files={{{}}})\n  \
         data = data.map(lambda row: {{\"images\": [os.path.join({}, path) for path in row[\"images\"]]}})\n  \
         data = data.cast_column(\"images\", datasets.List(datasets.Image()))",
        files.join(", "),
        quoted(about.images())
    )
}
