//! The template writer: short sentences for the stance, with no model.

use anyhow::Result;
use idkgen_abstain::checks::Checks;
use idkgen_client::Rejected;
use idkgen_data::select::Selected;
use rayon::prelude::*;

use super::{Replies, Written, brief};
use crate::output::counted;
use crate::prompts::Sentences;

struct Attempt {
    replies: Option<Replies>,
    rejected: Vec<Rejected>,
    used_spare: bool,
}

pub fn write(rows: &[&Selected], sentences: &Sentences, checks: &Checks, count: usize) -> Result<Written> {
    let attempts = rows.par_iter().map(|row| attempt(row, sentences, checks, count)).collect::<Result<Vec<_>>>()?;
    let spared = attempts.iter().filter(|attempt| attempt.used_spare).count();
    if spared > 0 {
        tracing::warn!(
            "{} got built-in sentences, since none of offline.toml's passes the checks; the report shows what was rejected",
            counted(spared, "row")
        );
    }
    let mut written = Written::default();
    for (row, Attempt { replies, rejected, .. }) in attempts.into_iter().enumerate() {
        if replies.is_none() {
            let check = rejected.last().map_or(String::new(), |last| format!("; the last failed {}", last.reason));
            written.failures.insert(row, format!("no template sentence for it passes the checks{check}"));
        }
        if !rejected.is_empty() {
            written.rejected.insert(row, rejected);
        }
        written.replies.push(replies);
    }
    Ok(written)
}

fn attempt(row: &Selected, sentences: &Sentences, checks: &Checks, count: usize) -> Result<Attempt> {
    let (brief, mut rejected) = (brief(checks, row), Vec::new());
    let mut passing = |lists| {
        let mut good = Vec::new();
        for sentence in sentences.for_row(lists, row) {
            let text = sentence?;
            match brief.fault(&text) {
                Some(reason) => rejected.push(Rejected { reason, text }),
                None if good.contains(&text) => {}
                None => good.push(text),
            }
            if good.len() == count {
                break;
            }
        }
        anyhow::Ok((!good.is_empty()).then(|| Replies::filling(count, good.iter().map(String::as_str))))
    };
    let own = passing(&sentences.own)?;
    let spare = if own.is_none() { passing(&sentences.spare)? } else { None };
    Ok(Attempt { used_spare: spare.is_some(), replies: own.or(spare), rejected })
}
