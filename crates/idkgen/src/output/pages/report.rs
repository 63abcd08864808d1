//! `report.html`: a run's data at a glance.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use idkgen_abstain::Stance;
use idkgen_data::Record;
use minijinja::value::Serde;
use minijinja::{Value, context};

use crate::output::record::{RunRecord, describe_omission};

/// A browser stays quick with this many.
const MAX_LISTED: usize = 20_000;
const OPENING_WORDS: usize = 3;
const LENGTH_STEP: usize = 5;

/// Takes rows one at a time, so that a run need not hold them all.
#[derive(Default)]
pub struct Report {
    rows: usize,
    doubt_votes: [usize; 11],
    lengths: [usize; 9],
    openings: HashMap<String, usize>,
    /// The listed rows as JSON arrays, each followed by a comma.
    listed: Vec<u8>,
}

impl Report {
    pub fn add(&mut self, row: &Record) {
        self.rows += 1;
        if !row.counter_example {
            self.doubt_votes[(row.doubt_votes as usize).min(10)] += 1;
        }
        for reply in &row.responses {
            self.lengths[(reply.split_whitespace().count() / LENGTH_STEP).min(8)] += 1;
            let end = reply.match_indices(' ').nth(OPENING_WORDS - 1).map_or(reply.len(), |(at, _)| at);
            let opening = reply[..end].trim_end_matches([',', '.']);
            match self.openings.get_mut(opening) {
                Some(count) => *count += 1,
                None => drop(self.openings.insert(opening.into(), 1)),
            }
        }
        if self.rows <= MAX_LISTED {
            let fields = (
                &row.question_id,
                &row.image,
                &row.question,
                &row.votes,
                &row.categories,
                row.evidence,
                row.stance.or(row.counter_example.then_some(Stance::Plain)),
                &row.responses,
            );
            serde_json::to_writer(&mut self.listed, &fields).expect("a row always encodes");
            self.listed.push(b',');
        }
    }

    pub fn render(self, run: &RunRecord, images: Option<&Path>, folder: &Path) -> Result<String> {
        let selection = &run.selection;
        let mut funnel = vec![("read".into(), selection.questions_read), ("match the rule".into(), selection.matched)];
        funnel.extend(
            selection.left_out.iter().map(|(&why, &count)| (format!("left out {}", describe_omission(why)), count)),
        );
        funnel.extend([
            ("selected".into(), selection.questions),
            ("answered".into(), self.rows),
            ("dialogues".into(), run.output.dialogues),
        ]);
        let stances = selection.stances.iter().map(|(stance, &count)| (stance.name().into(), count)).collect();
        let categories =
            selection.categories.iter().map(|(category, &count)| (category.name().into(), count)).collect();
        let strength = self
            .doubt_votes
            .iter()
            .enumerate()
            .map(|(votes, &rows)| (format!("{votes}{}", if votes == 10 { " or more" } else { "" }), rows))
            .collect();
        let length = |step: usize| {
            if step == 8 {
                format!("{} or more", step * LENGTH_STEP)
            } else {
                format!("{} to {}", step * LENGTH_STEP, (step + 1) * LENGTH_STEP - 1)
            }
        };
        let lengths = self.lengths.iter().enumerate().map(|(step, &replies)| (length(step), replies)).collect();
        let mut openings: Vec<_> = self.openings.into_iter().collect();
        openings.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        openings.truncate(10);
        let replies: usize = self.lengths.iter().sum();
        let charts = [
            chart("From questions to dialogues", funnel, None),
            chart("Stances", stances, Some(selection.questions)),
            chart("Categories", categories, None),
            chart("Commonest openings", openings, Some(replies)),
            chart("Vote strength: doubt votes a question", strength, None),
            chart("Reply length in words", lengths, Some(replies)),
        ];
        // With no "<" left in it, the JSON cannot end its script element.
        let listed = String::from_utf8(self.listed)?;
        let rows = format!("[{}]", listed.trim_end_matches(',').replace('<', "\\u003c"));
        let images = images.map(|images| link_to(images, folder)).transpose()?;
        let values = context! { run => Serde(run), charts => Value::from_iter(charts), images, listed => self.rows.min(MAX_LISTED), total => self.rows, rows => Value::from_safe_string(rows) };
        super::render(include_str!("report.html"), values)
    }
}

/// With `whole`, each bar also shows its share of it.
fn chart(title: &str, bars: Vec<(String, usize)>, whole: Option<usize>) -> Value {
    let most = bars.iter().map(|(_, count)| *count).max().unwrap_or(0).max(1);
    let bar = |(label, count): (String, usize)| context! { label, count, width => 100 * count / most, share => whole.map(|whole| format!("{:.0}%", 100.0 * count as f64 / whole.max(1) as f64)) };
    context! { title, bars => bars.into_iter().map(bar).collect::<Value>() }
}

/// A relative link, so that the page still works when a folder that holds both is moved or served.
fn link_to(images: &Path, page_folder: &Path) -> Result<String> {
    ensure!(images.is_dir(), "{} is not a folder; check --images", images.display());
    let url = |folder: &Path| url::Url::from_directory_path(folder.canonicalize().ok()?).ok();
    let (images, page) = url(images).zip(url(page_folder)).context("cannot make a link to --images")?;
    Ok(page
        .make_relative(&images)
        .map_or_else(|| images.to_string(), |link| format!("./{}/", link.trim_end_matches('/'))))
}
