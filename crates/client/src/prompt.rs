//! Prompts, and the cache key of one.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Error, Model, Result};

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The instructions.
    System,
    /// A question.
    User,
    /// An example of a reply.
    Assistant,
}

impl Role {
    /// As the API spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
        }
    }
}

/// One chat message.
#[derive(Clone, Debug)]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its text.
    pub content: String,
}

/// The messages that many prompts start with. They are encoded and hashed once.
#[derive(Debug)]
pub struct Prefix {
    messages: Vec<Message>,
    /// Each message followed by a comma.
    pub(crate) json: String,
    pub(crate) json_with_breakpoint: String,
    pub(crate) digest: Key,
    pub(crate) tokens: f64,
}

impl Prefix {
    /// An empty list is fine.
    pub fn new(messages: Vec<Message>) -> Arc<Self> {
        let mut hasher = blake3::Hasher::new();
        for message in &messages {
            hash_parts(&mut hasher, &[message.role.name().as_bytes(), message.content.as_bytes()]);
        }
        // OpenAI is reported to refuse a breakpoint on an assistant's message.
        let breakpoint = messages.iter().rposition(|message| message.role != Role::Assistant);
        Arc::new(Self {
            json: encode(&messages, None),
            json_with_breakpoint: encode(&messages, breakpoint),
            digest: Key(hasher.finalize().into()),
            tokens: messages.iter().map(|message| rough_tokens(&message.content)).sum(),
            messages,
        })
    }

    /// The messages as they were given.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }
}

fn encode(messages: &[Message], breakpoint: Option<usize>) -> String {
    let encode_one = |(index, message): (usize, &Message)| {
        let content = match breakpoint == Some(index) {
            true => json!([{"type": "text", "text": message.content, "prompt_cache_breakpoint": {"mode": "explicit"}}]),
            false => json!(message.content),
        };
        format!(r#"{{"role":"{}","content":{content}}},"#, message.role.name())
    };
    messages.iter().enumerate().map(encode_one).collect()
}

/// A picture on disk. Its bytes are in memory only while it is hashed or sent.
#[derive(Clone, Debug)]
pub struct Image {
    path: PathBuf,
    media_type: &'static str,
    digest: Key,
}

impl Image {
    /// Hashes the file, so that the cache follows its content and not its name.
    pub fn open(path: PathBuf, media_type: &'static str) -> std::io::Result<Self> {
        let digest = blake3::Hasher::new().update_reader(std::fs::File::open(&path)?)?.finalize();
        Ok(Self { path, media_type, digest: Key(digest.into()) })
    }

    pub(crate) fn data_url(&self) -> Result<String> {
        use base64::Engine;
        let bytes = std::fs::read(&self.path).map_err(|source| Error::Image { path: self.path.clone(), source })?;
        let mut url = format!("data:{};base64,", self.media_type);
        base64::prelude::BASE64_STANDARD.encode_string(bytes, &mut url);
        Ok(url)
    }
}

/// A prefix and a last user message.
#[derive(Clone, Debug)]
pub struct Prompt {
    /// The same for many rows, so that providers' prompt caches hit.
    pub prefix: Arc<Prefix>,
    /// The last message.
    pub text: String,
    /// Goes before the text. Prompts with an image are never packed.
    pub image: Option<Image>,
}

impl Prompt {
    /// A prompt of text alone.
    pub fn new(prefix: &Arc<Prefix>, text: impl Into<String>) -> Self {
        Self { prefix: prefix.clone(), text: text.into(), image: None }
    }
}

/// One of the prompts in a packed request.
#[derive(Clone, Debug, Serialize)]
pub struct PackItem {
    /// `q1`, `q2` and so on. The reply has its answers under this.
    pub label: String,
    /// The prompt's last message.
    pub text: String,
}

/// Four bytes a token, and four tokens to frame a message. The replies' `usage` corrects it.
pub(crate) fn rough_tokens(text: &str) -> f64 {
    text.len() as f64 / 4.0 + 4.0
}

/// A hash, which files hold in hexadecimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Key(pub [u8; 32]);

impl From<Key> for String {
    fn from(key: Key) -> Self {
        blake3::Hash::from(key.0).to_hex().as_str().into()
    }
}

impl TryFrom<String> for Key {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> std::result::Result<Self, Self::Error> {
        Ok(Self(blake3::Hash::from_hex(hex)?.into()))
    }
}

/// Released caches depend on these bytes: a change here needs a new cache format and a migration.
pub(crate) struct KeyMaker([u8; 32]);

impl KeyMaker {
    pub fn new(model: &Model) -> Self {
        let mut settings = json!([model.name, model.temperature, model.top_p, model.seed, model.body]);
        settings.sort_all_objects();
        Self(blake3::hash(settings.to_string().as_bytes()).into())
    }

    pub fn key(&self, prompt: &Prompt) -> Key {
        let image = prompt.image.as_ref().map_or(&[][..], |image| &image.digest.0);
        let mut hasher = blake3::Hasher::new();
        hash_parts(&mut hasher, &[&self.0, &prompt.prefix.digest.0, prompt.text.as_bytes(), image]);
        Key(hasher.finalize().into())
    }
}

/// Lengths keep `ab, c` apart from `a, bc`.
fn hash_parts(hasher: &mut blake3::Hasher, parts: &[&[u8]]) {
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
}
