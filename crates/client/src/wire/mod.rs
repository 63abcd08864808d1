//! The chat API's bytes: building a request, and reading whatever comes back. Nothing here says what to do about it.

mod completion;
mod dialect;
mod failure;
mod headers;
pub mod pack;
mod request;
#[cfg(test)]
mod tests;

pub use completion::{Completion, CutText, Outcome};
pub use dialect::{Dialect, Field, Fields, Thinking};
pub use failure::{ErrorReply, Failure, Flaw};
pub use headers::Quota;
pub use request::{Order, Shape};

pub struct Response {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub body: String,
}

impl Response {
    pub fn text(self) -> Result<String, Failure> {
        if (200..300).contains(&self.status) { Ok(self.body) } else { Err(Failure::of(&self)) }
    }

    pub fn json<T: serde::de::DeserializeOwned>(self) -> Result<T, Failure> {
        serde_json::from_str(&self.text()?).map_err(|error| Failure::Broken(error.into()))
    }
}
