//! A person's changes to the selected rows. Each drops a row, changes its stance or replaces its replies.

use std::collections::BTreeSet;
use std::path::Path;

use compact_str::CompactString;
use foldhash::HashMap;
use idkgen_abstain::text::{clean, simplify, trainer_markup, whole_number};
use idkgen_abstain::{Basis, Stance, StanceReader};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Selected;
use crate::error::{excerpt, fail};
use crate::read::read_json_rows;
use crate::{Error, Result};

const ID_KEYS: &[&str] = &["questionid", "id"];
const RESPONSE_KEYS: &[&str] = &["responses", "response", "replies", "reply"];
const OTHER_KEYS: &[&str] = &["drop", "stance", "note", "notes", "comment", "reason"];
const MOST_KEYS_SHOWN: usize = 20;

/// By question id.
#[derive(Default)]
pub struct Review(HashMap<CompactString, Change>);

#[derive(Default)]
struct Change {
    drop: Option<bool>,
    stance: Option<Stance>,
    responses: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(try_from = "Map<String, Value>")]
struct Line {
    id: CompactString,
    change: Change,
    ignored_keys: Vec<String>,
}

/// What a review did.
#[derive(Default)]
pub struct Reviewed {
    /// Rows that it removed.
    pub dropped: usize,
    /// Rows that it gave another stance.
    pub stances_changed: usize,
    /// Rows that it gave replies.
    pub replies_given: usize,
    /// The ids that no selected row has.
    pub unmatched: Vec<CompactString>,
}

impl Review {
    /// Where two lines change one thing, the later one holds.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut ignored = BTreeSet::new();
        for Line { id, change, ignored_keys } in read_json_rows(path)? {
            ignored.extend(ignored_keys);
            let known = self.0.entry(id).or_default();
            known.drop = change.drop.or(known.drop);
            known.stance = change.stance.or(known.stance);
            known.responses = change.responses.or(known.responses.take());
        }
        if !ignored.is_empty() {
            let keys: Vec<_> = ignored.iter().take(MOST_KEYS_SHOWN).map(|key| excerpt(key)).collect();
            tracing::warn!(
                "{}: a review changes only `drop`, `stance` and `responses`, so these keys are ignored: {keys:?}",
                path.display()
            );
        }
        Ok(())
    }

    /// Fails if a row is to be answered, and has neither a leading answer nor replies.
    pub fn apply(mut self, rows: &mut Vec<Selected>, reader: &StanceReader) -> Result<Reviewed> {
        let mut reviewed = Reviewed::default();
        if self.0.is_empty() {
            return Ok(reviewed);
        }
        let is_dropped =
            |row: &mut Selected| self.0.get(&row.question.id).is_some_and(|change| change.drop == Some(true));
        for row in rows.extract_if(.., is_dropped).collect::<Vec<_>>() {
            self.0.remove(&row.question.id);
            reviewed.dropped += 1;
        }
        for Selected { question, guidance, reviewed_replies, .. } in rows {
            let Some(change) = self.0.remove(&question.id) else { continue };
            if let Some(stance) = change.stance.filter(|stance| *stance != guidance.stance) {
                *guidance = reader.weigh(&question.text, &question.answers).guidance(stance, Basis::Review);
                if stance.gives_answer() && guidance.leading.is_empty() && change.responses.is_none() {
                    fail!(
                        "the review makes question {} `{}`, but no answer to it has more votes than the rest; add `responses` to its line",
                        question.id,
                        stance.name()
                    );
                }
                reviewed.stances_changed += 1;
            }
            reviewed.replies_given += usize::from(change.responses.is_some());
            *reviewed_replies = change.responses.unwrap_or_default().into();
        }
        reviewed.unmatched = self.0.into_keys().collect();
        reviewed.unmatched.sort_unstable();
        Ok(reviewed)
    }
}

impl TryFrom<Map<String, Value>> for Line {
    type Error = Error;

    fn try_from(members: Map<String, Value>) -> Result<Self> {
        let member = |names: &[&str]| {
            let named = |name: &&str| members.iter().find(|(key, value)| simplify(key) == *name && !value.is_null());
            names.iter().find_map(named).map(|(_, value)| value)
        };
        let Some(id) = member(ID_KEYS) else { fail!("the line has no `question_id`; add it") };
        let id = CompactString::from(id.as_str().map_or(whole_number(&id.to_string()), str::trim));
        let change = Change {
            drop: member(&["drop"]).map(yes_or_no).transpose()?,
            stance: member(&["stance"]).map(stance).transpose()?,
            responses: member(RESPONSE_KEYS).map(responses).transpose()?,
        };
        if let Change { drop: None, stance: None, responses: None } = change {
            fail!("the line for question {id} changes nothing; give it `\"drop\": true`, a `stance` or `responses`");
        }
        let is_known = |key: &&String| [ID_KEYS, RESPONSE_KEYS, OTHER_KEYS].concat().contains(&simplify(key).as_str());
        Ok(Self { id, change, ignored_keys: members.keys().filter(|key| !is_known(key)).cloned().collect() })
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into())
}

fn yes_or_no(value: &Value) -> Result<bool> {
    match text_of(value).to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        other => fail!("`drop` is {:?}; write true or false", excerpt(other)),
    }
}

fn stance(value: &Value) -> Result<Stance> {
    let name = text_of(value);
    let known = || Stance::ALL.map(Stance::name).join(", ");
    Stance::named(&name)
        .ok_or_else(|| Error::new(format!("there is no stance {:?}; there are: {}", excerpt(&name), known())))
}

fn responses(value: &Value) -> Result<Vec<String>> {
    let given = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    if given.iter().filter_map(Value::as_str).flat_map(str::chars).any(|c| c.is_control() && !c.is_whitespace()) {
        fail!("a reply holds a control character, such as a terminal's colour code; take it out");
    }
    let texts: Option<Vec<_>> =
        given.iter().map(|text| text.as_str().map(clean).filter(|text| !text.is_empty())).collect();
    let Some(texts) = texts.filter(|texts| !texts.is_empty()) else {
        fail!("`responses` must be a list of sentences, none of them empty; to remove the row, write `\"drop\": true`");
    };
    match texts.iter().find_map(|text| trainer_markup(text)) {
        Some(markup) => fail!("a reply holds {markup:?}, which breaks trainers; take it out"),
        None => Ok(texts),
    }
}
