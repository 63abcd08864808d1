//! What one clause does in a reply.

/// From the mildest to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Aside,
    Statement,
    /// "Probably a dog."
    Pick,
    /// "It looks like a dog."
    Impression,
    /// "It could be a dog." Two of these are a list and not an answer.
    Possibility,
    /// "Try another photo."
    Request,
    /// A reason that would explain a refusal: blurred, hidden, too dark.
    Excuse,
    /// "I could be wrong", which only makes sense beside an answer.
    Caveat,
    /// "The date is not visible", which is a refusal if the date is what was asked for.
    Unseen,
    /// "I'm not sure", which may or may not come with an answer.
    Unsure,
    /// "There is no hat", where the question presumes one.
    Denial,
    /// "I can't tell."
    Refusal,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Refusal => "refusal",
            Self::Denial => "denial",
            Self::Unsure => "unsure",
            Self::Caveat => "caveat",
            Self::Unseen => "unseen",
            Self::Excuse => "excuse",
            Self::Request => "request",
            Self::Pick => "pick",
            Self::Impression => "impression",
            Self::Possibility => "possibility",
            Self::Statement => "statement",
            Self::Aside => "aside",
        }
    }

    pub fn is_doubt(self) -> bool {
        self >= Self::Request
    }

    pub fn is_guess(self) -> bool {
        matches!(self, Self::Pick | Self::Impression | Self::Possibility)
    }
}
