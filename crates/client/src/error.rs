/// Why a session stopped before it had tried every prompt. What it paid for until then is in the cache.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The key, the model, the URL or a prompt is wrong, or the server stayed away.
    #[error("{0}")]
    Setup(String),
    /// The credit, a daily cap or `max_cost` ran out. The same job can go on later.
    #[error("{0}")]
    Exhausted(String),
    /// The cache cannot be opened, read or written.
    #[error("{0}")]
    Cache(String),
    /// The caller cancelled.
    #[error("interrupted")]
    Interrupted,
}

/// This crate's result.
pub type Result<T> = std::result::Result<T, Error>;
