//! The job that the client runs: a prompt for each question, and the choice of two answers from its replies.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use idkgen_abstain::checks::Checks;
use idkgen_abstain::final_text;
use idkgen_client::{Job, JobError, Prompt, Provenance, Rejected, Rejection, Reply, Review, Session, Standing};
use idkgen_data::select::Selected;

use crate::prompts::Prompts;
use crate::terminal::advice;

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
    /// By question: the replies that failed a check.
    pub rejected: BTreeMap<usize, Vec<Rejected>>,
    pub provenance: Provenance,
}

impl Written {
    pub fn by(session: Session<Generate>) -> Self {
        let mut written = Self { provenance: session.provenance().clone(), ..Self::default() };
        written.responses.reserve_exact(session.job().rows());
        for (row, result) in session.into_rows().enumerate() {
            if let Err(error) = &result.output {
                written.failures.insert(row, advice::on_row(error));
            }
            if !result.rejected.is_empty() {
                written.rejected.insert(row, result.rejected);
            }
            written.responses.push(result.output.ok());
        }
        written
    }
}

pub struct Generate<'a> {
    questions: &'a [Selected],
    prompts: &'a Prompts<'a>,
    checks: &'a Checks<'a>,
    /// Each prompt is wanted twice, for its key and to send it. Past the end of this list, memory matters more.
    rendered: Vec<OnceLock<Prompt>>,
}

impl<'a> Generate<'a> {
    pub fn new(questions: &'a [Selected], prompts: &'a Prompts, checks: &'a Checks) -> Self {
        Self { questions, prompts, checks, rendered: vec![OnceLock::new(); questions.len().min(PROMPTS_KEPT)] }
    }
}

impl Job for Generate<'_> {
    type Output = Pair;

    fn rows(&self) -> usize {
        self.questions.len()
    }

    fn prompt(&self, row: usize) -> Result<Prompt, JobError> {
        let kept = self.rendered.get(row);
        if let Some(prompt) = kept.and_then(OnceLock::get) {
            return Ok(prompt.clone());
        }
        let prompt = self.prompts.prompt(&self.questions[row])?;
        Ok(match kept {
            Some(kept) => kept.get_or_init(|| prompt).clone(),
            None => prompt,
        })
    }

    fn packed_text(&self, items: &[(String, String)], replies: u32) -> Option<Result<String, JobError>> {
        self.prompts.packed(items, replies).map(|text| Ok(text?))
    }

    fn replies_differ(&self) -> bool {
        self.checks.forbids_one_reply_for_all()
    }

    /// Takes the first two different replies that pass. It depends on the list alone, so a rerun chooses the same.
    fn review(&self, row: usize, replies: &[Reply]) -> Review<Pair> {
        let (mut good, mut rejections, mut first_repeat) = (Vec::new(), Vec::new(), None);
        let texts: Vec<_> =
            replies.iter().map(|reply| final_text(&reply.text, &self.questions[row].question.text).text).collect();
        self.checks.of(self.questions[row].subject(), |reject| {
            for (position, text) in texts.iter().map(|text| &**text).enumerate() {
                if good.len() == ANSWERS {
                    break;
                } else if good.contains(&text) {
                    first_repeat = first_repeat.or(Some(position));
                } else if let Some(reason) = reject(text) {
                    rejections.push(Rejection { position, reason });
                } else {
                    good.push(text);
                }
            }
        });
        // The same answer twice is asked for once more, and then kept. A greedy server is not even asked.
        let was_asked_once_more = first_repeat.is_some_and(|position| position + 1 < replies.len());
        let is_final = |text| replies.iter().zip(&texts).any(|(reply, own)| reply.greedy && own == text);
        let standing = match good[..] {
            [first, second] => Standing::Done(Pair::new(first, second)),
            [only] if was_asked_once_more || is_final(only) => Standing::Done(Pair::new(only, only)),
            _ => Standing::Needs((ANSWERS - good.len()) as u32),
        };
        Review { standing, rejections }
    }
}
