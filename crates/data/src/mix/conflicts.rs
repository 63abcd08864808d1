//! Base exchanges that answer the very questions which the IDK data declines.

use std::collections::BTreeMap;

use foldhash::HashSet;
use idkgen_abstain::{Judge, Verdict};
use serde::Deserialize;
use serde::de::Error;
use serde_json::{Value, json};

use super::row::TrainingRow;
use crate::Result;
use crate::chat::{content_key, is_from_user, text};
use crate::dialogue::{ID_PREFIX, IMAGE_TAG};
use crate::image::{ImageIndex, ImageName, Likeness};
use crate::prompt::{likeliest_question, possible_questions, question_key};
use crate::read::JsonItems;

/// For each image's path, the keys of the questions that are not answered plainly.
#[derive(Default)]
pub struct Declined(BTreeMap<String, HashSet<String>>);

/// What a file's first rows say about whether it is IDK data.
#[derive(Default)]
struct Sample {
    rows: usize,
    with_our_ids: usize,
    exchanges: u32,
    abstentions: u32,
}

impl Sample {
    const ROWS: usize = 100;
    const ABSTAINING: f64 = 0.4;

    fn is_idk(&self) -> bool {
        self.with_our_ids == self.rows || f64::from(self.abstentions) > Self::ABSTAINING * f64::from(self.exchanges)
    }
}

impl Declined {
    /// If the file is IDK data, notes what it declines, and returns true.
    pub fn learn(&mut self, items: &JsonItems, judge: &Judge) -> Result<bool> {
        let (mut found, mut sample, mut is_base) = (Vec::new(), Sample::default(), false);
        let read = items.read(|parser| {
            let row = TrainingRow::deserialize(parser)?;
            let turns: Vec<Value> = serde_json::from_str(row.turns()?.value.get())?;
            for pair in turns.windows(2).filter(|pair| is_from_user(&pair[0])) {
                let prompt = text(&pair[0]);
                let question = likeliest_question(&prompt);
                let verdict = judge.read(question, &text(&pair[1])).verdict;
                sample.exchanges += 1;
                sample.abstentions += u32::from(verdict == Verdict::Abstains);
                if verdict != Verdict::Answers {
                    found.extend(row.images().into_iter().map(|path| (path.into_owned(), question_key(question))));
                }
            }
            sample.rows += 1;
            sample.with_our_ids += usize::from(row.id().starts_with(ID_PREFIX));
            is_base = sample.rows == Sample::ROWS && !sample.is_idk();
            if is_base { Err(Error::custom("read far enough")) } else { Ok(()) }
        });
        if is_base || read.map(|()| sample.rows < Sample::ROWS && !sample.is_idk())? {
            return Ok(false);
        }
        for (image, question) in found {
            self.0.entry(image).or_default().insert(question);
        }
        Ok(true)
    }

    pub fn images(&self) -> Vec<ImageName<'_>> {
        self.0.keys().map(|path| ImageName::new(path, "")).collect()
    }
}

pub struct Conflicts<'a> {
    images: &'a [ImageName<'a>],
    index: ImageIndex<'a>,
    /// For each of the images.
    questions: Vec<&'a HashSet<String>>,
}

/// A row without its conflicts.
pub struct Remainder {
    pub turns: Vec<Value>,
    pub exchanges_dropped: usize,
}

impl<'a> Conflicts<'a> {
    pub fn new(declined: &'a Declined, images: &'a [ImageName]) -> Self {
        Self { images, index: ImageIndex::new(images), questions: declined.0.values().collect() }
    }

    /// `None` if the row has no conflict.
    pub fn drop_from(&self, row: &TrainingRow) -> serde_json::Result<Option<Remainder>> {
        let paths = row.images();
        let names: Vec<_> = paths.iter().map(|path| ImageName::new(path, "")).collect();
        if names.iter().all(|name| self.index.find(name).is_none()) {
            return Ok(None);
        }
        let mut turns = serde_json::from_str::<Vec<Value>>(row.turns()?.value.get())?.into_iter();
        let (mut kept, mut exchanges_dropped, mut orphans) = (Vec::new(), 0, Vec::new());
        while let Some(mut turn) = turns.next() {
            if is_from_user(&turn) && self.is_declined(&names, &text(&turn))? {
                turns.next();
                exchanges_dropped += 1;
                orphans.push(turn);
                continue;
            }
            if is_from_user(&turn) {
                orphans.drain(..).rev().for_each(|dropped| inherit(&mut turn, &dropped));
            }
            kept.push(turn);
        }
        match kept.iter_mut().rfind(|turn| is_from_user(turn)) {
            Some(last) => orphans.iter().for_each(|dropped| inherit(last, dropped)),
            None => kept.clear(),
        }
        Ok((exchanges_dropped > 0).then_some(Remainder { turns: kept, exchanges_dropped }))
    }

    fn is_declined(&self, images: &[ImageName], prompt: &str) -> serde_json::Result<bool> {
        let keys: Vec<_> = possible_questions(prompt).map(question_key).collect();
        for (image, found) in images.iter().filter_map(|image| Some((image, self.index.find(image)?))) {
            let asks = |position: &&usize| keys.iter().any(|key| self.questions[**position].contains(key));
            match (found.positions.iter().find(asks), found.likeness) {
                (None, _) => {}
                (Some(_), Likeness::Same) => return Ok(true),
                (Some(&position), Likeness::Perhaps) => {
                    return Err(Error::custom(format!(
                        "the IDK data declines this question about {}, and a file name alone does not say whether that is {image}; give it the base data's paths with `export --image-template`, or use --keep-conflicts",
                        self.images[position]
                    )));
                }
            }
        }
        Ok(false)
    }
}

/// A dropped turn hands on its images, and the instruction that stands only beside them.
fn inherit(turn: &mut Value, dropped: &Value) {
    let (key, dropped_text) = (content_key(turn), text(dropped));
    let content = &dropped[content_key(dropped)];
    let images = content.as_array().into_iter().flatten().filter(|part| part["type"] != "text").cloned();
    let tags = IMAGE_TAG.repeat(dropped_text.matches(IMAGE_TAG).count());
    match &mut turn[key] {
        Value::Array(parts) => _ = parts.splice(0..0, images),
        Value::String(own) if !tags.is_empty() => {
            let untagged = dropped_text.replace(IMAGE_TAG, "");
            let lines: Vec<_> = untagged.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
            let question = likeliest_question(&untagged);
            let at = lines.iter().position(|line| line.contains(question)).unwrap_or(0);
            let is_new = |line: &&str| !own.contains(line);
            let (before, after) = (lines.iter().take(at).copied(), lines.iter().skip(at + 1).copied());
            let whole = [tags.as_str()]
                .into_iter()
                .chain(before.filter(is_new))
                .chain([own.as_str()])
                .chain(after.filter(is_new));
            turn[key] = json!(whole.collect::<Vec<_>>().join("\n"));
        }
        _ => {}
    }
}
