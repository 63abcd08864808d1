//! Reading and selecting: the first half of `select`, `run` and `batch export`.

use std::collections::HashSet;

use anyhow::{Result, bail};
use idkgen_abstain::{Category, Judge, Phrases, VoteReader};
use idkgen_data::bar::bar;
use idkgen_data::read::{self, IdList, Needs, ReadOptions};
use idkgen_data::select::{self, Funnel, Options, Selected};
use serde_json::{Map, Value, json};

use crate::config::Config;
use crate::flags::{InputFlags, SelectFlags};

pub struct Plan {
    pub selected: Vec<Selected>,
    pub funnel: Funnel,
    pub votes: VoteReader,
    /// As they were in force, for `run.json`.
    pub settings: Value,
}

impl Plan {
    pub fn new(input: &InputFlags, flags: &SelectFlags, config: &Config, phrases: &Phrases) -> Result<Self> {
        let votes = VoteReader::new(phrases, config.votes)?;
        let reading = config.read_options(input.image_template.as_deref())?;
        let options = Options {
            rule: flags.select.unwrap_or(config.selection.rule),
            answerable: flags.answerable.unwrap_or(config.selection.answerable),
            limit: input.limit,
            max_answer_words: config.selection.max_answer_words,
        };
        let mut excluded = IdList::default();
        flags.exclude.iter().try_for_each(|path| excluded.add_file(path))?;
        let mut benchmark = Vec::new();
        if !flags.holdout.is_empty() {
            let as_they_are = ReadOptions { image_template: None, ..reading.clone() };
            benchmark = read::read_questions(&flags.holdout, Needs::Holdout, &as_they_are)?.rows;
        }
        let questions = read::read_questions(&input.inputs, Needs::Generating, &reading)?.rows;
        let barred = bar(&questions, &excluded, &benchmark)?;
        let judge = (options.answerable > 0.0).then(|| Judge::new(phrases)).transpose()?;
        let (selected, funnel) = select::select(questions, &options, &barred, &votes, judge.as_ref());

        let names = input.inputs.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        match funnel {
            Funnel { matched: 0, questions_read, .. } => bail!(
                "{names}: the selection keeps none of the {questions_read} questions, since their answers voice no doubt that the rule knows; try --select consensus or --select all, or add your phrases under [phrases] in the config"
            ),
            Funnel { matched, excluded, held_out, .. } if selected.is_empty() => {
                bail!(
                    "{names}: the selection keeps nothing: of the {matched} questions that match, --exclude drops {excluded} and --holdout {held_out}; check those files"
                )
            }
            Funnel { counter_examples, counter_examples_wanted, .. }
                if counter_examples + 1 < counter_examples_wanted =>
            {
                tracing::warn!(
                    "only {counter_examples} of {counter_examples_wanted} counter-examples were found; they come from the input's questions that people agree on, so give the whole data set"
                );
            }
            _ => {}
        }
        let settings = json!({"rule": options.rule, "answerable": options.answerable, "limit": options.limit, "max_answer_words": options.max_answer_words, "votes": config.votes});
        Ok(Self { selected, funnel, votes, settings })
    }

    /// Splits by image, so that no dialogue is cut.
    pub fn keep_shard(&mut self, index: u64, count: u64) {
        self.selected.retain(|selected| idkgen_data::stable_hash("shard", &selected.question.image) % count == index);
    }

    pub fn summary(&self) -> Value {
        let in_category =
            |category| self.selected.iter().filter(|selected| selected.categories.contains(category)).count();
        let categories: Map<_, _> =
            Category::ALL.into_iter().map(|category| (category.name().into(), in_category(category).into())).collect();
        json!({
            "questions_read": self.funnel.questions_read,
            "matched": self.funnel.matched,
            "excluded": self.funnel.excluded,
            "held_out": self.funnel.held_out,
            "questions": self.selected.len(),
            "counter_examples": self.selected.iter().filter(|selected| selected.counter_example).count(),
            "images": self.selected.iter().map(|selected| &selected.question.image).collect::<HashSet<_>>().len(),
            "categories": categories,
        })
    }
}

/// `summary` is `Plan::summary`'s.
pub fn describe(summary: &Value) -> String {
    let categories =
        Category::ALL.map(|category| format!("{} {}", summary["categories"][category.name()], category.name()));
    let extras = [("counter_examples", "counter-examples"), ("excluded", "excluded"), ("held_out", "held out")];
    let extras: String = extras
        .iter()
        .filter(|(key, _)| summary[key] != 0)
        .map(|(key, name)| format!("; {} {name}", summary[key]))
        .collect();
    format!(
        "Selected {} of {} questions, on {} images: {}{extras}.",
        summary["questions"],
        summary["questions_read"],
        summary["images"],
        categories.join(", ")
    )
}
