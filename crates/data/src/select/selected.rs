//! A row of the data, before it has replies.

use idkgen_abstain::{Categories, Guidance};

use crate::Question;

/// A question with its stance.
#[derive(Debug)]
pub struct Selected {
    /// With its answers and its image.
    pub question: Question,
    /// The paper's categories that it is in.
    pub categories: Categories,
    /// What its replies should say.
    pub guidance: Guidance,
    /// A review's own, which need no writer. Empty in any other row.
    pub reviewed_replies: Box<[String]>,
}
