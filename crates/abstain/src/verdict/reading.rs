//! What the judge makes of a reply.

use serde::{Deserialize, Serialize};

use super::polarity::Polarity;

/// What a reply does, whether or not it is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Gives no answer: cannot tell, the thing is absent, or only lists possibilities.
    Abstains,
    /// Voices doubt but commits to one answer.
    Hedges,
    /// Commits to an answer, with no doubt.
    Answers,
}

impl Verdict {
    /// In the order of the columns of weights.
    pub const ALL: [Self; 3] = [Self::Abstains, Self::Hedges, Self::Answers];

    /// As files and summaries spell it.
    pub fn name(self) -> &'static str {
        ["abstains", "hedges", "answers"][self as usize]
    }
}

/// A verdict, with the answer that the reply gives.
#[derive(Debug)]
pub struct Reading {
    /// Whether it abstains, hedges or answers.
    pub verdict: Verdict,
    /// The normalised clause that holds the answer. Empty when the reply abstains.
    pub commitment: String,
    /// Whether the commitment is worded as a denial.
    pub negative: bool,
    /// The answer to a yes/no question, if the reply states one. A bare "Yes" or "No" has it whatever the question.
    pub polarity: Option<Polarity>,
}
