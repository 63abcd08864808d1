//! LAVIS, for InstructBLIP. Each row has the keys of both its LLaVA loader and its VQA loader.

use std::io;
use std::path::Path;

use serde::Serialize;

use super::format::{Format, quoted};
use crate::atomic::{self, Out};
use crate::dialogue::{Dialogue, Grouping};

pub const FORMAT: Format = Format {
    name: "lavis",
    file_name: "idk.json",
    // Its LLaVA loader reads only a row's first exchange.
    grouping: Some(Grouping::Exchange),
    write,
    write_preferences: None,
    finish: |written, about| {
        // No registered processor leaves text alone, but with none configured the builder falls back to one that does.
        Ok(format!(
            "Under `datasets:` in the LAVIS config, add this. The null turns off blip_caption, which would lower-case the answers and drop their full stops.\n  \
             llava150k_dialogue_instruct:\n    \
             text_processor: null\n    \
             build_info:\n      \
             annotations: {{train: {{url: [{path}], storage: [{path}]}}}}\n      \
             images: {{storage: {}}}",
            quoted(about.images()),
            path = quoted(std::path::absolute(written.train())?.display()),
        ))
    },
};

#[derive(Serialize)]
struct Annotation<'a> {
    #[serde(flatten)]
    dialogue: &'a Dialogue<'a>,
    question_id: &'a str,
    question: &'a str,
    answer: [&'a str; 1],
}

/// LAVIS picks its parser by looking for these words anywhere in the path.
fn write(out: &mut Out, path: &Path, dialogues: &[Dialogue]) -> io::Result<()> {
    let path = std::path::absolute(path)?.display().to_string();
    if path.contains("csv") || path.contains("tsv") {
        return Err(io::Error::other("LAVIS reads any path with \"csv\" or \"tsv\" in it as a table; choose another"));
    }
    let rows = dialogues.iter().map(|dialogue| {
        let exchange = dialogue.exchanges[0];
        Annotation {
            dialogue,
            question_id: exchange.question_id,
            question: exchange.question,
            answer: [exchange.answer],
        }
    });
    if path.contains("jsonl") { atomic::json_lines(out, rows) } else { atomic::json_array(out, rows) }
}
