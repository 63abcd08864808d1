/// A mistake in the user's phrases, things or settings of the checks.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A config names a list of phrases that does not exist.
    #[error("[phrases] has no list called {name:?}; the lists are: {}", known.join(", "))]
    UnknownList {
        /// As it was given.
        name: String,
        /// The lists that there are.
        known: Vec<String>,
    },
    /// A list of phrases has itself in it, directly or through others.
    #[error("[phrases] {0} refers to itself; remove the circular {{{0}}}")]
    CircularList(String),
    /// An entry is no regular expression.
    #[error("[phrases] {list} has a pattern that is not valid: {cause}")]
    InvalidPattern {
        /// The list that has it.
        list: String,
        /// What is wrong with it.
        cause: regex::Error,
    },
    /// The lists cannot be compiled into one search.
    #[error("[phrases] is too large to search: {0}")]
    TooLarge(String),
    /// A prompt set turns off a check that does not exist.
    #[error("there is no check {name:?} to turn off; there are: {}", known.join(", "))]
    UnknownCheck {
        /// As it was given.
        name: String,
        /// The checks that can be turned off.
        known: Vec<&'static str>,
    },
    /// The scenes or things of `[twins]` do not fit together.
    #[error("[twins]: {0}")]
    Things(String),
}

/// With this crate's error.
pub type Result<T> = std::result::Result<T, Error>;
