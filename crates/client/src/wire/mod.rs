//! The chat API's bytes: building a request, and reading whatever comes back.

mod completion;
mod failure;
mod headers;
pub mod pack;
mod request;
#[cfg(test)]
mod tests;

pub use completion::Completion;
pub use failure::{Failure, Kind};
pub use headers::Quota;
pub use request::{Dialect, Request};

pub struct Response {
    pub status: u16,
    pub headers: reqwest::header::HeaderMap,
    pub body: String,
}

impl Response {
    pub fn ok(self) -> Result<String, Failure> {
        if (200..300).contains(&self.status) { Ok(self.body) } else { Err(Failure::of(&self)) }
    }

    pub fn json(self) -> Result<serde_json::Value, Failure> {
        serde_json::from_str(&self.ok()?).map_err(|_| Failure::dropped("the reply is not JSON".into()))
    }
}
