//! The one way in which scoring fails.

/// Why these predictions cannot be scored against this gold, worded for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) String);

/// With this crate's error.
pub type Result<T> = std::result::Result<T, Error>;
