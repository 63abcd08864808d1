//! What the formats of chat trainers share.

use std::io;
use std::path::Path;

use serde::Serialize;

use crate::atomic::{self, Out};
use crate::dialogue::{self, Dialogue};

/// For trainers that read both: an array in a `.json` file, and otherwise JSON Lines.
pub fn json_by_name<T: Serialize>(out: &mut Out, path: &Path, rows: impl Iterator<Item = T>) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension == "json") {
        atomic::json_array(out, rows)
    } else {
        atomic::json_lines(out, rows)
    }
}

#[derive(Serialize)]
pub struct Message<C> {
    role: &'static str,
    content: C,
}

impl<C> Message<C> {
    pub fn new<'a>(turn: &dialogue::Turn<'a>, content: impl Fn(&dialogue::Turn<'a>) -> C) -> Self {
        Self { role: turn.role(), content: content(turn) }
    }
}

/// `images` is a list even for one: older LLaMA-Factory versions count the characters of a string.
#[derive(Serialize)]
pub struct Chat<'a, C> {
    id: &'a str,
    messages: Vec<Message<C>>,
    images: [&'a str; 1],
}

impl<'a, C> Chat<'a, C> {
    pub fn new(dialogue: &'a Dialogue, content: impl Fn(&dialogue::Turn<'a>) -> C) -> Self {
        Self {
            id: &dialogue.id,
            messages: dialogue.turns().map(|turn| Message::new(&turn, &content)).collect(),
            images: [dialogue.image],
        }
    }
}

/// Plain text with an `<image>` tag, as LLaMA-Factory and ms-swift both read it.
pub fn write_tagged_chats(out: &mut Out, path: &Path, dialogues: &[Dialogue]) -> io::Result<()> {
    json_by_name(out, path, dialogues.iter().map(|dialogue| Chat::new(dialogue, dialogue::Turn::tagged)))
}
