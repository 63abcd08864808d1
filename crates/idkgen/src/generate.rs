//! The job that the client runs: a prompt for each question, and the choice of two answers from its replies.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, OnceLock, PoisonError};

use idkgen_client::{Error, Job, Prompt, Reply, Review, Usage};
use idkgen_data::select::Selected;

use crate::checks::Checks;
use crate::prompts::Prompts;

pub const ANSWERS: usize = 2;
const PROMPTS_KEPT: usize = 100_000;

/// A question's two answers in one allocation, since a job may hold a million pairs.
#[derive(Clone)]
pub struct Pair {
    text: Box<str>,
    second: usize,
}

impl Pair {
    pub fn new(first: &str, second: &str) -> Self {
        Self { text: [first, second].concat().into(), second: first.len() }
    }

    pub fn both(&self) -> [&str; ANSWERS] {
        self.text.split_at(self.second).into()
    }
}

/// What was written for a list of questions, by whichever writer.
#[derive(Default)]
pub struct Written {
    /// For each question: its answers, or none if it failed.
    pub responses: Vec<Option<Pair>>,
    /// By question: why it has no answers.
    pub failures: BTreeMap<usize, String>,
    /// By question: the name of a check, and the reply that failed it.
    pub rejected: BTreeMap<usize, Vec<(&'static str, String)>>,
    /// As the server named them.
    pub models: BTreeSet<String>,
    /// Of every reply to these questions, in whichever run it was bought.
    pub usage: Usage,
}

pub struct Generate<'a> {
    questions: &'a [Selected],
    prompts: &'a Prompts<'a>,
    checks: &'a Checks<'a>,
    /// Each prompt is wanted twice, for its key and to send it. Past the end of this list, memory matters more.
    rendered: Vec<OnceLock<Prompt>>,
    /// With how many of each question's replies have been counted in its `usage`.
    written: Mutex<(Written, Vec<u32>)>,
}

impl<'a> Generate<'a> {
    pub fn new(questions: &'a [Selected], prompts: &'a Prompts, checks: &'a Checks) -> Self {
        let written = Written { responses: vec![None; questions.len()], ..Written::default() };
        let rendered = vec![OnceLock::new(); questions.len().min(PROMPTS_KEPT)];
        Self { questions, prompts, checks, rendered, written: Mutex::new((written, vec![0; questions.len()])) }
    }

    pub fn into_written(self) -> Written {
        self.written.into_inner().unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Job for Generate<'_> {
    fn rows(&self) -> usize {
        self.questions.len()
    }

    fn prompt(&self, row: usize) -> idkgen_client::Result<Prompt> {
        let Some(kept) = self.rendered.get(row) else {
            return self.prompts.prompt(&self.questions[row]).map_err(setup);
        };
        match kept.get() {
            Some(prompt) => Ok(prompt.clone()),
            None => self
                .prompts
                .prompt(&self.questions[row])
                .map(|prompt| kept.get_or_init(|| prompt).clone())
                .map_err(setup),
        }
    }

    fn packed_text(&self, items: &[(String, String)], replies: u32) -> Option<idkgen_client::Result<String>> {
        self.prompts.packed(items, replies).map(|text| text.map_err(setup))
    }

    /// Takes the first two different replies that pass. It depends on the list alone, so a rerun chooses the same.
    fn review(&self, row: usize, replies: &[Reply]) -> Review {
        let (mut good, mut rejected, mut repeat) = (Vec::<(&str, &str)>::new(), Vec::new(), None);
        self.checks.of(&self.questions[row], |reject| {
            for (position, reply) in replies.iter().enumerate() {
                let text = unwrap_quotes(&reply.text);
                if good.len() == ANSWERS {
                    break;
                } else if good.iter().any(|(kept, _)| *kept == text) {
                    repeat = repeat.or(Some(position));
                } else if let Some(reason) = reject(text) {
                    rejected.push((position, reason));
                } else {
                    good.push((text, &reply.model));
                }
            }
        });
        // The same answer twice is asked for once more, and then kept.
        if good.len() == 1 && repeat.is_some_and(|position| position + 1 < replies.len()) {
            good.push(good[0]);
        }

        let (written, counted) = &mut *self.written.lock().unwrap_or_else(PoisonError::into_inner);
        for reply in &replies[std::mem::replace(&mut counted[row], replies.len() as u32) as usize..] {
            written.usage += Usage {
                prompt_tokens: reply.prompt_tokens,
                completion_tokens: reply.completion_tokens,
                cached_tokens: 0,
            };
        }
        if !rejected.is_empty() {
            written.rejected.insert(
                row,
                rejected.iter().map(|&(position, reason)| (reason, replies[position].text.clone())).collect(),
            );
        }
        if let [(first, first_model), (second, second_model)] = good[..] {
            written.responses[row] = Some(Pair::new(first, second));
            for model in [first_model, second_model] {
                if !written.models.contains(model) {
                    written.models.insert(model.into());
                }
            }
        }
        Review { missing: (ANSWERS - good.len()) as u32, rejected }
    }
}

fn setup(error: anyhow::Error) -> Error {
    Error::Setup(format!("{error:#}"))
}

/// Models like to put the whole reply in quotation marks.
fn unwrap_quotes(text: &str) -> &str {
    let inner = text.strip_prefix(['"', '“']).and_then(|rest| rest.strip_suffix(['"', '”']));
    inner.filter(|inner| !inner.contains(['"', '“', '”'])).map_or(text, str::trim)
}
