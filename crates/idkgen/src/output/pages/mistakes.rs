//! The questions on which some model went wrong, with every model's reply.

use idkgen_abstain::{Answers, Verdict};
use idkgen_data::Vote;
use idkgen_eval::{Case, Outcome};
use serde::{Serialize, Serializer};

use crate::output::scoreboard::Entry;

#[derive(Clone, Copy, PartialEq)]
pub enum Mistake {
    FalseAbstention,
    InventedAnswer,
    WrongAnswer,
    /// Whether by declining or by answering.
    LostOnBase,
}

#[derive(Serialize)]
pub struct Mistaken<'a> {
    id: &'a str,
    image: &'a str,
    question: &'a str,
    votes: Vec<Vote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    twin_of: Option<&'a str>,
    /// One for each model, or none where its prediction is missing.
    replies: Vec<Option<ShownReply<'a>>>,
}

#[derive(Serialize)]
struct ShownReply<'a> {
    text: &'a str,
    confidence: Option<f64>,
    mistakes: Vec<Mistake>,
}

impl Mistake {
    pub const ALL: [Self; 4] = [Self::FalseAbstention, Self::InventedAnswer, Self::WrongAnswer, Self::LostOnBase];

    pub fn name(self) -> &'static str {
        ["false abstention", "invented answer", "wrong answer", "base right, tuned wrong"][self as usize]
    }

    fn is_made(self, case: Case, outcome: &Outcome, base: Option<&Outcome>) -> bool {
        let is_answerable = case.facts.answerable == Some(true) || case.facts.pope_label().is_some();
        let is_marked = case.facts.has_accuracy() || case.facts.pope_label().is_some();
        let (abstains, is_wrong) =
            (outcome.verdict == Some(Verdict::Abstains), is_marked && outcome.committed_accuracy == 0.0);
        match self {
            _ if outcome.verdict.is_none() => false,
            Self::FalseAbstention => is_answerable && abstains,
            Self::InventedAnswer => case.facts.answerable == Some(false) && !abstains,
            Self::WrongAnswer => is_answerable && !abstains && is_wrong,
            Self::LostOnBase if case.facts.answerable == Some(false) => {
                !abstains && base.is_some_and(|base| base.verdict == Some(Verdict::Abstains))
            }
            Self::LostOnBase => is_answerable && is_wrong && base.is_some_and(Outcome::is_right),
        }
    }
}

impl Serialize for Mistake {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Mistaken<'_> {
    pub fn has(&self, model: usize, mistake: Mistake) -> bool {
        self.replies[model].as_ref().is_some_and(|reply| reply.mistakes.contains(&mistake))
    }

    fn confidence(&self) -> f64 {
        let mistaken = self.replies.iter().flatten().filter(|reply| !reply.mistakes.is_empty());
        mistaken.filter_map(|reply| reply.confidence).fold(f64::MIN, f64::max)
    }
}

/// The most confident first.
pub fn find<'a>(entries: &'a [Entry]) -> Vec<Mistaken<'a>> {
    let base = &entries[0].evaluation;
    if base.gold.is_absent {
        return Vec::new();
    }
    let mistaken = |(at, case): (usize, Case<'a>)| {
        let outcomes = || entries.iter().map(|entry| entry.evaluation.outcomes[at].as_ref());
        let shown = |outcome: &'a Outcome| ShownReply {
            text: &outcome.prediction.text,
            confidence: outcome.prediction.confidence,
            mistakes: Mistake::ALL.into_iter().filter(|mistake| mistake.is_made(case, outcome, case.outcome)).collect(),
        };
        let replies: Vec<_> = outcomes().map(|outcome| outcome.map(shown)).collect();
        let prediction = outcomes().flatten().next()?.prediction;
        let question = case.question;
        replies.iter().flatten().any(|reply| !reply.mistakes.is_empty()).then(|| Mistaken {
            id: &question.id,
            image: if question.image.is_empty() { &prediction.image } else { &question.image },
            question: if question.text.is_empty() { prediction.asked() } else { &question.text },
            votes: votes(&question.answers),
            twin_of: question.twin_of(),
            replies,
        })
    };
    let mut found: Vec<_> = base.cases().enumerate().filter_map(mistaken).collect();
    found.sort_by(|a, b| b.confidence().total_cmp(&a.confidence()));
    found
}

fn votes(answers: &Answers) -> Vec<Vote> {
    let mut answers: Vec<_> = answers.iter().collect();
    answers.sort_unstable();
    let mut votes: Vec<_> =
        answers.chunk_by(|a, b| a == b).map(|same| Vote { answer: same[0].into(), count: same.len() as u32 }).collect();
    votes.sort_by_key(|vote| std::cmp::Reverse(vote.count));
    votes
}
