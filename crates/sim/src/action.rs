//! What the simulator can send back.

use serde_json::{Value, json};

/// What a script does with a request, in place of the usual reply.
pub enum Action {
    /// The simulated model answers.
    Answer,
    /// Every choice has this text.
    Say(String),
    /// Sends this response.
    Raw {
        /// The HTTP status.
        status: u16,
        /// Each name with its value.
        headers: Vec<(String, String)>,
        /// Sent as it is.
        body: String,
    },
    /// Breaks the connection in the middle of the body.
    Reset,
    /// Never replies.
    Hang,
}

impl Action {
    /// A response with no headers of its own.
    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self::Raw { status, headers: Vec::new(), body: body.to_string() }
    }

    /// An error in OpenAI's shape.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::raw(status, json!({"error": {"message": message, "type": "error", "param": null, "code": code}}))
    }

    /// Adds a header to a raw response.
    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        if let Self::Raw { headers, .. } = &mut self {
            headers.push((name.into(), value.to_string()));
        }
        self
    }
}

/// A reply with these contents and finish reasons.
pub fn completion(choices: &[(Value, &str)], prompt_tokens: u64) -> Value {
    let tokens: usize = choices.iter().map(|(content, _)| content.as_str().map_or(0, |text| text.len() / 4 + 1)).sum();
    let choice = |(index, (content, finish)): (usize, &(Value, &str))| json!({"index": index, "message": {"role": "assistant", "content": content}, "finish_reason": finish});
    json!({
        "id": format!("chatcmpl-{:x}", fastrand::u64(..)), "object": "chat.completion", "created": 0, "model": "sim-1",
        "choices": choices.iter().enumerate().map(choice).collect::<Vec<_>>(),
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": tokens, "total_tokens": prompt_tokens + tokens as u64},
    })
}
