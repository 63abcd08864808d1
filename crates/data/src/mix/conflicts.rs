//! Base exchanges that answer the very questions which the IDK data declines.

use std::path::Path;

use foldhash::HashMap;
use idkgen_abstain::{Judge, Verdict, words};
use serde::Deserialize;
use serde_json::{Value, json};

use super::row::Row;
use crate::dialogue::{ID_PREFIX, IMAGE_TAG};
use crate::read::read_json_items;
use crate::{Result, image};

/// How many rows decide whether a file without our ids is IDK data, and the share of their replies that must abstain.
const SAMPLE: usize = 100;
const ABSTAINING: f64 = 0.4;

/// Questions by `image::key`.
#[derive(Default)]
pub struct Declined(HashMap<String, Vec<String>>);

impl Declined {
    /// If the file is IDK data, notes the questions that it does not answer plainly.
    pub fn learn(&mut self, path: &Path, judge: &Judge) -> Result<bool> {
        let (mut found, mut rows, mut ours, mut exchanges, mut abstentions) = (Vec::new(), 0, 0, 0, 0);
        let is_idk = |rows: usize, ours: usize, abstentions: u32, exchanges: u32| {
            ours == rows || f64::from(abstentions) > ABSTAINING * f64::from(exchanges)
        };
        let mut is_base = false;
        let read = read_json_items(path, |parser| {
            let row = Row::deserialize(parser)?;
            let turns: Vec<Value> = serde_json::from_str(row.turns()?.1.get())?;
            for pair in turns.windows(2).filter(|pair| is_from_user(&pair[0])) {
                let verdict = judge.read(&question(&pair[0]), &text(&pair[1])).verdict;
                (exchanges, abstentions) = (exchanges + 1, abstentions + u32::from(verdict == Verdict::Abstains));
                found.extend(
                    row.image()
                        .filter(|_| verdict != Verdict::Answers)
                        .map(|path| (image::key(&path).to_owned(), comparable(&pair[0]))),
                );
            }
            (rows, ours) = (rows + 1, ours + usize::from(row.id().starts_with(ID_PREFIX)));
            is_base = rows == SAMPLE && !is_idk(rows, ours, abstentions, exchanges);
            if is_base { Err(serde::de::Error::custom("read far enough")) } else { Ok(()) }
        });
        if is_base || read.map(|()| rows < SAMPLE && !is_idk(rows, ours, abstentions, exchanges))? {
            return Ok(false);
        }
        for (image, question) in found {
            self.0.entry(image).or_default().push(question);
        }
        Ok(true)
    }

    /// If the row has such exchanges: the turns that are left, and how many exchanges went.
    pub fn drop_from(&self, row: &Row) -> serde_json::Result<Option<(Vec<Value>, usize)>> {
        let Some(questions) = row.image().and_then(|path| self.0.get(image::key(&path))) else { return Ok(None) };
        let mut turns = serde_json::from_str::<Vec<Value>>(row.turns()?.1.get())?.into_iter();
        let (mut kept, mut dropped, mut carried) = (Vec::new(), 0, Vec::new());
        while let Some(turn) = turns.next() {
            if is_from_user(&turn) && questions.contains(&comparable(&turn)) {
                turns.next();
                dropped += 1;
                carried.push(turn);
            } else {
                kept.push(turn);
            }
        }
        match kept.iter_mut().find(|turn| is_from_user(turn)) {
            Some(first) => carried.iter().for_each(|dropped| inherit(first, dropped)),
            None => kept.clear(),
        }
        Ok((dropped > 0).then_some((kept, dropped)))
    }
}

fn is_from_user(turn: &Value) -> bool {
    turn["from"] == "human" || turn["role"] == "user"
}

fn content_key(turn: &Value) -> &'static str {
    if turn.get("value").is_some() { "value" } else { "content" }
}

fn text(turn: &Value) -> String {
    match &turn[content_key(turn)] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().into(),
    }
}

/// LLaVA's data puts an instruction on the lines after the question.
fn question(turn: &Value) -> String {
    text(turn).replace(IMAGE_TAG, "").trim().lines().next().unwrap_or_default().into()
}

fn comparable(turn: &Value) -> String {
    let question = question(turn);
    words::normalise(question.split_inclusive('?').next().unwrap_or_default())
}

/// A dropped first turn hands on its image, and the instruction that stands only there.
fn inherit(turn: &mut Value, dropped: &Value) {
    let (key, dropped_text) = (content_key(turn), text(dropped));
    match (&mut turn[key], &dropped[content_key(dropped)]) {
        (Value::Array(parts), Value::Array(old)) if old.iter().any(|part| part["type"] == "image") => {
            parts.insert(0, json!({"type": "image"}))
        }
        (Value::String(own), _) if dropped_text.contains(IMAGE_TAG) => {
            let without_tag = dropped_text.replace(IMAGE_TAG, "");
            let instruction = without_tag.trim().split_once('\n').filter(|(_, rest)| !own.contains(rest));
            *own = format!("{IMAGE_TAG}\n{own}{}", instruction.map_or(String::new(), |(_, rest)| format!("\n{rest}")));
        }
        _ => {}
    }
}
