//! One line of a review file, as the report writes it or a person types it.

use compact_str::CompactString;
use idkgen_abstain::Stance;
use idkgen_abstain::text::{clean, simplify, trainer_markup, whole_number};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::{excerpt, fail};
use crate::{Error, Result};

const ID_KEYS: &[&str] = &["questionid", "id"];
const RESPONSE_KEYS: &[&str] = &["responses", "response", "replies", "reply"];
const NOTE_KEYS: &[&str] = &["note", "notes", "comment", "reason"];
const OTHER_KEYS: &[&str] = &["question", "drop", "stance"];

/// What a review does to one row.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Change {
    pub(super) question_id: CompactString,
    /// What the reviewer saw under this id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) question: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) drop: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stance: Option<Stance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) responses: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip)]
    pub(super) ignored_keys: Vec<String>,
}

impl Change {
    /// Where both change one thing, the later holds.
    pub(super) fn after(self, earlier: Self) -> Self {
        Self {
            question: self.question.or(earlier.question),
            drop: self.drop.or(earlier.drop),
            stance: self.stance.or(earlier.stance),
            responses: self.responses.or(earlier.responses),
            note: self.note.or(earlier.note),
            ..self
        }
    }
}

impl TryFrom<Map<String, Value>> for Change {
    type Error = Error;

    fn try_from(members: Map<String, Value>) -> Result<Self> {
        let member = |names: &[&str]| {
            let named = |name: &&str| members.iter().find(|(key, value)| simplify(key) == *name && !value.is_null());
            names.iter().find_map(named).map(|(_, value)| value)
        };
        let Some(id) = member(ID_KEYS) else { fail!("the line has no `question_id`; add it") };
        let is_known =
            |key: &&String| [ID_KEYS, RESPONSE_KEYS, NOTE_KEYS, OTHER_KEYS].concat().contains(&simplify(key).as_str());
        let change = Self {
            question_id: id.as_str().map_or(whole_number(&id.to_string()), str::trim).into(),
            question: member(&["question"]).map(text_of).filter(|text| !text.is_empty()),
            drop: member(&["drop"]).map(yes_or_no).transpose()?,
            stance: member(&["stance"]).map(stance).transpose()?,
            responses: member(RESPONSE_KEYS).map(responses).transpose()?,
            note: member(NOTE_KEYS).map(text_of),
            ignored_keys: members.keys().filter(|key| !is_known(key)).cloned().collect(),
        };
        if let Self { question_id, drop: None, stance: None, responses: None, .. } = &change
            && (change.note.is_none() || !change.ignored_keys.is_empty())
        {
            fail!(
                "the line for question {question_id} changes nothing; give it `\"drop\": true`, a `stance` or `responses`"
            );
        }
        Ok(change)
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
