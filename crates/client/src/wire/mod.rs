//! The chat API's bytes: building a request, and reading whatever comes back. Nothing here says what to do about it.

mod completion;
mod dialect;
mod failure;
mod headers;
pub mod pack;
mod request;
mod response;
#[cfg(test)]
mod tests;

pub use completion::{Completion, CutText, Outcome};
pub use dialect::{Dialect, Field, Fields, Thinking};
pub use failure::{ErrorReply, Failure, Flaw};
pub use headers::Quota;
pub use request::{Order, Shape};
pub use response::Response;
