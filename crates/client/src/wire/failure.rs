//! Every outcome of a request that is not a reply, as it was seen. `policy` says what each one means.

use std::error::Error;
use std::io;
use std::time::Duration;

use serde_json::Value;

use super::{Response, headers};

const LONGEST_BODY: usize = 1 << 14;
const LONGEST_MESSAGE: usize = 400;

type Cause = Box<dyn Error + Send + Sync>;

/// Why a request gave no usable reply. Any key in it is hidden.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The server answered with an error, or with something that is no reply of this API.
    #[error("{0}")]
    Answered(Box<ErrorReply>),
    /// No connection could be made.
    #[error("cannot connect")]
    Unreachable(#[source] Cause),
    /// The server's certificate is not trusted.
    #[error("cannot connect")]
    Certificate(#[source] Cause),
    /// The server does not speak TLS, or no version of it that is safe.
    #[error("cannot connect")]
    Handshake(#[source] Cause),
    /// The connection broke, or a body could not be read.
    #[error("the exchange broke")]
    Broken(#[source] Cause),
    /// Nothing whole came in this time.
    #[error("no reply within the timeout of {} s", .0.as_secs_f64())]
    TimedOut(Duration),
    /// A reply came, and has no text to use.
    #[error(transparent)]
    Unusable(Flaw),
    /// A line of a batch has no result.
    #[error("the batch expired or was cancelled before this line ran")]
    NotRun,
}

/// What is wrong with a reply.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// A content filter or the model refused the prompt.
    #[error("the provider's content filter or the model refused it")]
    Filtered,
    /// Generation ended with this `finish_reason`, which is no proper end.
    #[error("generation broke off (finish_reason {0:?})")]
    BrokeOff(String),
    /// It has no choices, no content, or reasoning that never ends.
    #[error("the reply has no text")]
    NoText,
    /// Its text reached the token cap.
    #[error("the reply was cut off at the token cap")]
    CutOff,
    /// It reached the token cap, and the model had been reasoning.
    #[error("the model's reasoning used up the token cap")]
    Thinking,
    /// Its body is larger than any reply should be.
    #[error("the reply is over the limit of {mebibytes} MiB")]
    Oversized {
        /// The limit.
        mebibytes: usize,
    },
}

/// An error as a server sent it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ErrorReply {
    /// The HTTP status. For an error inside a 200, the status that the body gives, if it gives one.
    pub status: u16,
    /// The provider's name for the error, or else empty.
    pub code: String,
    /// The field of the request that it names, or else empty.
    pub param: String,
    /// On one line, and short enough to print.
    pub message: String,
    /// The first 16 KiB, as they came.
    pub body: String,
    /// How long the server asks to be left alone.
    pub wait: Option<Duration>,
    pub(crate) came_as_success: bool,
}

impl std::fmt::Display for ErrorReply {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "HTTP {}", self.status)?;
        if self.code.len() < 60 && !self.message.contains(&self.code) {
            write!(out, " ({})", self.code.escape_debug())?;
        }
        write!(out, ": {}", self.message)
    }
}

impl Failure {
    /// The failure with its root cause, on one line.
    pub fn summary(&self) -> String {
        match std::iter::successors(self.source(), |&error| error.source()).last() {
            Some(cause) => format!("{self}: {cause}"),
            None => self.to_string(),
        }
    }

    /// The server's error, if it sent one.
    pub fn reply(&self) -> Option<&ErrorReply> {
        if let Self::Answered(reply) = self { Some(reply) } else { None }
    }

    pub(crate) fn wait(&self) -> Option<Duration> {
        self.reply()?.wait
    }

    pub(crate) fn in_transit(error: reqwest::Error) -> Self {
        // The URL may hold a key.
        let error = error.without_url();
        match tls_error(&error) {
            _ if !error.is_connect() => Self::Broken(error.into()),
            Some(rustls::Error::InvalidCertificate(_)) => Self::Certificate(error.into()),
            Some(rustls::Error::InvalidMessage(_) | rustls::Error::PeerIncompatible(_)) => {
                Self::Handshake(error.into())
            }
            _ => Self::Unreachable(error.into()),
        }
    }

    pub(crate) fn of(response: &Response) -> Self {
        let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
        // Gemini wraps the error in an array, and older vLLM puts its fields at the top.
        let body = body.get(0).unwrap_or(&body);
        let error = body.get("error").filter(|error| !error.is_null()).unwrap_or(body);
        let inner_status = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        let came_as_success = (200..300).contains(&response.status);
        let status = match inner_status {
            Some(inner @ 400..600) if came_as_success => inner as u16,
            _ => response.status,
        };
        let raw = &response.body[..response.body.floor_char_boundary(LONGEST_BODY)];
        let text = error["message"].as_str().or(error.as_str()).unwrap_or(raw);
        Self::Answered(Box::new(ErrorReply {
            status,
            code: error["code"].as_str().filter(|_| inner_status.is_none()).unwrap_or_default().into(),
            param: error["param"].as_str().unwrap_or_default().into(),
            message: one_line(status, text),
            body: raw.into(),
            wait: headers::wait(&response.headers, status).or_else(|| headers::wait_in_body(error, text)),
            came_as_success,
        }))
    }
}

fn one_line(status: u16, text: &str) -> String {
    match text.trim() {
        _ if (300..400).contains(&status) => "a redirect, which is not followed to another origin".into(),
        "" => "an empty body".into(),
        page if page.starts_with('<') => "an HTML page".into(),
        text => {
            let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
            let mut line = words.collect::<Vec<_>>().join(" ");
            line.truncate(line.floor_char_boundary(LONGEST_MESSAGE));
            line
        }
    }
}

fn tls_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a rustls::Error> {
    // The `source` of an `io::Error` skips the error that it wraps.
    let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref).map(|inner| inner as &dyn Error);
    error.downcast_ref().or_else(|| tls_error(wrapped.or(error.source())?))
}

impl Response {
    pub fn text(self) -> Result<String, Failure> {
        if (200..300).contains(&self.status) { Ok(self.body) } else { Err(Failure::of(&self)) }
    }

    pub fn json<T: serde::de::DeserializeOwned>(self) -> Result<T, Failure> {
        serde_json::from_str(&self.text()?).map_err(|error| Failure::Broken(error.into()))
    }
}
