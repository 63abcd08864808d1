use std::fmt::Display;
use std::path::Path;

/// A problem worded for the user: where it is, its cause and the fix. No caller tells kinds apart.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// With this crate's error.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The message should name the fix.
    pub fn new(message: impl Display) -> Self {
        Self(message.to_string())
    }

    /// Puts the file or the place in front of the message.
    pub fn at(self, place: impl Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }

    /// With the file's path before the cause.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::new(cause).at(path.display())
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}
pub(crate) use fail;

/// Keeps a value from a file short enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(80)]
}
