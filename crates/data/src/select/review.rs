//! A person's changes to the selected rows. Each drops a row, changes its stance or replaces its replies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use compact_str::CompactString;
use idkgen_abstain::text::clean;
use idkgen_abstain::{Basis, StanceReader};

use super::Selected;
use super::change::Change;
use crate::error::{excerpt, fail};
use crate::prompt::question_key;
use crate::read::read_json_rows;
use crate::{Question, Result};

const MOST_KEYS_SHOWN: usize = 20;

/// By question id.
#[derive(Default)]
pub struct Review(BTreeMap<CompactString, Change>);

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
    /// All of it, with one change for each id.
    pub changes: Vec<Change>,
}

impl Review {
    /// Where two lines change one thing, the later one holds.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        let mut ignored = BTreeSet::new();
        for mut change in read_json_rows::<Change>(path)? {
            ignored.extend(change.ignored_keys.drain(..));
            let earlier = self.0.remove(&change.question_id).unwrap_or_default();
            if let Some((one, other)) = earlier.question.as_deref().zip(change.question.as_deref())
                && !is_same_question(one, other)
            {
                fail!(
                    "{}: question {} is both {:?} and {:?} in the review; give only the lines that are for this input",
                    path.display(),
                    change.question_id,
                    excerpt(one),
                    excerpt(other)
                );
            }
            self.0.insert(change.question_id.clone(), change.after(earlier));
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

    /// Fails if it was made for other questions, or if a row is to be answered and has neither a leading answer nor replies.
    pub fn apply(mut self, rows: &mut Vec<Selected>, reader: &StanceReader) -> Result<Reviewed> {
        let mut reviewed = Reviewed::default();
        let mut unmatched: BTreeSet<_> = self.0.keys().cloned().collect();
        for row in rows.iter_mut() {
            let Some(change) = self.0.get_mut(&row.question.id) else { continue };
            unmatched.remove(&row.question.id);
            require_same_question(change, &row.question)?;
            change.question = Some(row.question.text.to_string());
            reviewed.make(change, row, reader)?;
        }
        rows.retain(|row| self.0.get(&row.question.id).is_none_or(|change| change.drop != Some(true)));
        Ok(Reviewed { unmatched: unmatched.into_iter().collect(), changes: self.0.into_values().collect(), ..reviewed })
    }
}

impl Reviewed {
    fn make(&mut self, change: &Change, row: &mut Selected, reader: &StanceReader) -> Result<()> {
        if change.drop == Some(true) {
            self.dropped += 1;
            return Ok(());
        }
        if let Some(stance) = change.stance.filter(|stance| *stance != row.guidance.stance) {
            row.guidance = reader.weigh(&row.question.text, &row.question.answers).guidance(stance, Basis::Review);
            if stance.gives_answer() && row.guidance.leading.is_empty() && change.responses.is_none() {
                fail!(
                    "the review makes question {} `{}`, but no answer to it has more votes than the rest; add `responses` to its line",
                    row.question.id,
                    stance.name()
                );
            }
            self.stances_changed += 1;
        }
        if let Some(responses) = &change.responses {
            row.reviewed_replies = responses.as_slice().into();
            self.replies_given += 1;
        }
        Ok(())
    }
}

/// Sheets that number their rows share ids, and a reply to one's question would be a bad row in the other.
fn require_same_question(change: &Change, question: &Question) -> Result<()> {
    if let Some(seen) = change.question.as_deref().filter(|seen| !is_same_question(seen, &question.text)) {
        fail!(
            "question {} is {:?} in the review and {:?} in the input; give the review of this input or, if you only reworded it, delete `question` from its line",
            question.id,
            excerpt(seen),
            excerpt(&question.text)
        );
    }
    Ok(())
}

fn is_same_question(one: &str, other: &str) -> bool {
    question_key(&clean(one)) == question_key(&clean(other))
}
