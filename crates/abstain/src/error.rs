/// A mistake in the user's phrases, things or settings of the checks.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("[phrases] has no list called {name:?}; the lists are: {}", known.join(", "))]
    UnknownList { name: String, known: Vec<String> },
    #[error("[phrases] {0} refers to itself; remove the circular {{{0}}}")]
    CircularList(String),
    #[error("[phrases] {list} has a pattern that is not valid: {cause}")]
    InvalidPattern { list: String, cause: regex::Error },
    #[error("[phrases] is too large to search: {0}")]
    TooLarge(String),
    #[error("there is no check {name:?} to turn off; there are: {}", known.join(", "))]
    UnknownCheck { name: String, known: Vec<&'static str> },
    #[error("[twins]: {0}")]
    Things(String),
}

pub type Result<T> = std::result::Result<T, Error>;
