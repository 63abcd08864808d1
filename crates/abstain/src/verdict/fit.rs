//! How a clause bears on the question. `offer.rs` works it out.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Offer {
    /// Adds nothing, or not the kind of thing asked for.
    #[default]
    Nothing,
    /// Could be the answer, or only a description.
    Loose,
    /// Worded as an answer: "it is a dog".
    Likely,
    /// Has the very form asked for: a yes, a count, the question restated.
    Exact,
}

impl Offer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "nothing",
            Self::Loose => "loose",
            Self::Likely => "likely",
            Self::Exact => "exact",
        }
    }
}

/// Whether a clause speaks of what was asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    /// Only of other things.
    Elsewhere,
    /// Of something else in the question.
    Near,
    /// Of nothing in particular: "I can't tell."
    General,
    Focus,
}

impl Relevance {
    pub fn name(self) -> &'static str {
        match self {
            Self::Elsewhere => "elsewhere",
            Self::Near => "near",
            Self::General => "general",
            Self::Focus => "focus",
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Fit {
    pub offer: Offer,
    /// How many of the question's words it repeats.
    pub shared: usize,
    /// How many words it adds, besides talk of the picture and of knowing.
    pub fresh: usize,
    /// Whether it names what is asked for: "brand" in "What brand is the car?"
    pub names_focus: bool,
    /// Whether it names that in another word: "price" for "How much is it?"
    pub names_subject: bool,
    /// Whether it has the question's last word: "red" in "Is the car red?"
    pub names_last: bool,
    pub has_number: bool,
    pub has_colour: bool,
}

impl Fit {
    pub fn relevance(self) -> Relevance {
        match self {
            Self { names_focus: true, .. } | Self { names_subject: true, .. } => Relevance::Focus,
            Self { fresh: 0, .. } => Relevance::General,
            Self { shared: 0, .. } => Relevance::Elsewhere,
            _ => Relevance::Near,
        }
    }
}
