//! Values inside values, in any format. A dotted path such as `annotations.result.value.text` goes through objects by
//! key, and through a list to each of its items, or by number to one. Where the question lies in a list, each item is a row.

use idkgen_abstain::text::{clean, simplify};
use serde::de::DeserializeSeed;
use serde_json::{Map, Value};

use super::column_names::Field;
use super::columns::{Naming, Target};
use super::dotted_path::DottedPath;
use super::json_row::CellFiller;
use super::row::{OnRow, Row};
use crate::error::fail;
use crate::{Error, Result};

/// Hands on the row, or the rows that it holds, with their nested values filled in.
pub fn unfold(row: &mut Row, on_row: OnRow) -> Result<()> {
    if row.has(Field::Record) {
        for record in take_parsed(row, Field::Record)?.values() {
            take_members(row, record, |field| field.identifies() || field == Field::Category)?;
        }
    }
    if !row.has(Field::Holder) {
        return on_row(row);
    }
    let (columns, holders) = (row.columns, Value::Object(take_parsed(row, Field::Holder)?));
    let leads_to_question =
        |path: &&DottedPath| columns[path.slot].field == Field::Question && member(&holders, &path.steps).is_some();
    let question = columns.paths.iter().find(leads_to_question).map_or(&[][..], |path| &path.steps);
    let mut walk = Walk { outer: row, question, on_row, stops: Vec::new() };
    walk.descend(Stop { steps_taken: 0, value: &holders })
}

/// The cells of this field as JSON, by their columns' names. They leave the row.
fn take_parsed(row: &mut Row, field: Field) -> Result<Map<String, Value>> {
    let mut parsed = Map::new();
    for slot in row.slots(field).collect::<Vec<_>>() {
        let (name, text) = (&row.columns[slot].name, row[slot].first().trim());
        match serde_json::from_str(text).or_else(|_| serde_json::from_str(&clean(text))) {
            Ok(value) => _ = parsed.insert(name.clone(), value),
            Err(error) if field == Field::Holder && text.starts_with(['[', '{']) => {
                fail!("`{name}` is not valid JSON ({error}), so a dotted path cannot reach into it; mend that cell")
            }
            Err(_) => {}
        }
        row.remove(slot);
    }
    Ok(parsed)
}

/// Lets an object's keys count as columns, in place of the row's own of the same name.
fn take_members(row: &mut Row, object: &Value, is_wanted: impl Fn(Field) -> bool) -> Result<()> {
    let columns = row.columns;
    for (key, value) in object.as_object().into_iter().flatten() {
        for target in columns.find(key).into_iter().filter(|target| is_wanted(columns[target.slot].field)) {
            if columns[target.slot].naming != Naming::Numbered {
                row.remove(target.slot);
            }
            fill(row, target, value)?;
        }
    }
    Ok(())
}

pub fn fill(row: &mut Row, target: Target, value: &Value) -> Result<()> {
    let columns = row.columns;
    let Some(cell) = row.claim(target) else { return Ok(()) };
    match columns[target.slot].field {
        Field::Holder | Field::Record | Field::Messages => {
            cell.push(&value.as_str().map_or_else(|| value.to_string(), String::from));
            Ok(())
        }
        field => CellFiller::new(cell, field, columns).deserialize(value).map_err(Error::new),
    }
}

/// A point on the way to the question.
#[derive(Clone, Copy)]
struct Stop<'v> {
    steps_taken: usize,
    value: &'v Value,
}

struct Walk<'a, 'v> {
    outer: &'a Row<'a>,
    question: &'a [String],
    on_row: OnRow<'a>,
    stops: Vec<Stop<'v>>,
}

impl<'v> Walk<'_, 'v> {
    fn descend(&mut self, stop: Stop<'v>) -> Result<()> {
        let rest = &self.question[stop.steps_taken..];
        self.stops.push(stop);
        match (member(stop.value, rest), stop.value) {
            (Some(next), _) if next.steps_taken < rest.len() => {
                self.descend(Stop { steps_taken: stop.steps_taken + next.steps_taken, ..next })?
            }
            (None, Value::Array(items)) => items.iter().try_for_each(|value| self.descend(Stop { value, ..stop }))?,
            _ => self.emit()?,
        }
        self.stops.pop();
        Ok(())
    }

    fn emit(&mut self) -> Result<()> {
        let (mut row, columns) = (self.outer.clone(), self.outer.columns);
        if self.stops.iter().any(|stop| stop.value.is_array()) {
            // An id beside a list of questions is no one question's.
            let ids = self.outer.slots(Field::Id).filter(|&slot| columns[slot].naming != Naming::ByUser);
            ids.for_each(|slot| row.remove(slot));
        }
        if let [_, .., beside_question] = &self.stops[..] {
            take_members(&mut row, beside_question.value, |field| field != Field::Holder)?;
        }
        // A column whose own name has the dots comes first.
        for path in columns.paths.iter().filter(|path| !self.outer.filled().contains(&path.slot)) {
            let is_on_the_way = |stop: &&Stop| path.steps.starts_with(&self.question[..stop.steps_taken]);
            let Some(stop) = self.stops.iter().rfind(is_on_the_way) else { continue };
            if let Some(value) = follow(stop.value, &path.steps[stop.steps_taken..]) {
                fill(&mut row, Target { slot: path.slot, is_exact: true }, &value)?;
            }
        }
        (self.on_row)(&row)
    }
}

/// `None` if the path leads nowhere.
fn follow(value: &Value, steps: &[String]) -> Option<Value> {
    match (member(value, steps), value) {
        _ if steps.is_empty() => Some(value.clone()),
        (Some(next), _) => follow(next.value, &steps[next.steps_taken..]),
        (None, Value::Array(items)) => {
            // Label Studio keeps the annotations that were withdrawn.
            let standing = items.iter().filter(|item| item["was_cancelled"] != true);
            let found: Vec<_> = standing.filter_map(|item| follow(item, steps)).collect();
            (!found.is_empty()).then_some(Value::Array(found))
        }
        (None, _) => None,
    }
}

/// What the first of the steps name in this value.
fn member<'v>(value: &'v Value, steps: &[String]) -> Option<Stop<'v>> {
    match value {
        Value::Array(items) => Some(Stop { steps_taken: 1, value: items.get(steps.first()?.parse::<usize>().ok()?)? }),
        Value::Object(members) => (1..=steps.len()).rev().find_map(|steps_taken| {
            let name = steps[..steps_taken].join(".");
            let in_any_case =
                || members.iter().find(|(key, _)| simplify(key) == simplify(&name)).map(|(_, value)| value);
            Some(Stop { steps_taken, value: members.get(&name).or_else(in_any_case)? })
        }),
        _ => None,
    }
}

/// The dotted path of each plain value, as a user could give it.
pub fn list_paths(row: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    push_paths(row, "", &mut paths);
    paths
}

fn push_paths(value: &Value, prefix: &str, paths: &mut Vec<String>) {
    const MOST: usize = 60;
    match value {
        _ if paths.len() >= MOST => {}
        Value::Object(members) => {
            for (key, member) in members {
                push_paths(member, &if prefix.is_empty() { key.clone() } else { format!("{prefix}.{key}") }, paths);
            }
        }
        Value::Array(items) if !items.is_empty() => push_paths(&items[0], prefix, paths),
        _ => paths.push(prefix.into()),
    }
}
