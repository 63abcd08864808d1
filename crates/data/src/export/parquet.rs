//! Parquet for the Hugging Face Hub, with a data card.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::format::{CardFacts, File, Format, Written, quoted};
use super::messages;
use crate::Result;
use crate::atomic::{self, Out};
use crate::dialogue::Dialogue;

pub const FORMAT: Format =
    Format { name: "parquet", file_name: "idk.parquet", grouping: None, write, write_preferences: None, finish };

const SCHEMA: &str = "message dialogue {
    required binary id (STRING);
    required group messages (LIST) {
        repeated group list { required group element { required binary role (STRING); required binary content (STRING); } }
    }
    required group images (LIST) { repeated group list { required binary element (STRING); } }
}";
const ROW_GROUP: usize = 20_000;
/// By which a card is known to be ours, and so safe to replace.
const CARD_MARK: &str = "<!-- written by idkgen export -->";

fn write(out: &mut Out, _: &Path, dialogues: &[Dialogue]) -> io::Result<()> {
    // In the order of the schema's leaves.
    let columns: [for<'a> fn(&'a Dialogue) -> Vec<&'a str>; 4] = [
        |dialogue| vec![&dialogue.id],
        |dialogue| dialogue.turns().map(|turn| turn.role()).collect(),
        |dialogue| dialogue.turns().map(|turn| turn.text).collect(),
        |dialogue| vec![dialogue.image],
    ];
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(out, Arc::new(parse_message_type(SCHEMA)?), Arc::new(properties))?;
    for chunk in dialogues.chunks(ROW_GROUP) {
        let mut group = file.next_row_group()?;
        for cells in columns {
            let items = chunk.iter().flat_map(|dialogue| cells(dialogue).into_iter().enumerate());
            let (repetition, values): (Vec<_>, Vec<_>) =
                items.map(|(index, text)| (i16::from(index > 0), ByteArray::from(text))).unzip();
            let mut column = group.next_column()?.ok_or_else(|| io::Error::other("the schema has too few columns"))?;
            column.typed::<ByteArrayType>().write_batch(&values, Some(&vec![1; values.len()]), Some(&repetition))?;
            column.close()?;
        }
        group.close()?;
    }
    Ok(file.close().map(drop)?)
}

fn finish(written: &Written, about: &CardFacts) -> Result<String> {
    let mut path = written.train().with_file_name("README.md");
    if path.exists() && !crate::read::read_text_to_update(&path).is_ok_and(|text| text.contains(CARD_MARK)) {
        path = written.train().with_extension("card.md");
    }
    atomic::write(&path, |out| out.write_all(card(written, about).as_bytes()))?;
    Ok(format!("The data card is {}. {}", path.display(), messages::loading_code("parquet", written, about)))
}

fn card(written: &Written, about: &CardFacts) -> String {
    let name = |file: &File| quoted(file.path.file_name().unwrap_or_default().display());
    let files: String =
        written.files.iter().map(|file| format!("  - split: {}\n    path: {}\n", file.split, name(file))).collect();
    let counts: String =
        written.files.iter().map(|file| format!("| {} | {} | {} |\n", file.split, file.rows, file.exchanges)).collect();
    let code = |text: &str| format!("`{}`", text.replace(['`', '\n', '\r'], " "));
    let sources: Vec<_> = about.sources.iter().map(|source| code(source)).collect();
    let licence = match &about.licence {
        Some(licence) => code(licence),
        None => "not stated. It follows the source's: VQAv2, OK-VQA, TextVQA and VizWiz are CC BY 4.0".into(),
    };
    format!(
        "---\nlicense: {}\ntask_categories:\n- visual-question-answering\ntags:\n- synthetic\n- abstention\n\
         configs:\n- config_name: default\n  data_files:\n{files}---\n{CARD_MARK}\n\n\
         # \"I don't know\" dialogues\n\n\
         Questions about images, with replies that decline, hedge or answer as people's answers warrant. Made with idkgen {}, after \
         Cha et al. 2024 (arXiv 2402.09717). `images` holds paths; the pictures are not included.\n\n\
         - Source of the questions and human answers, whose authors keep the credit: {}\n\
         - Licence: {licence}. A model's terms of use may apply to its replies.\n\
         - Model: {}. It saw the human answers, and never the image.\n\
         - Prompts: {}\n- Selection: {}\n\n\
         | split | dialogues | exchanges |\n|---|---|---|\n{counts}",
        quoted(about.licence.as_deref().unwrap_or("other")),
        env!("CARGO_PKG_VERSION"),
        sources.join(", "),
        code(&about.writer),
        code(&about.prompts),
        code(&about.selection),
    )
}
