//! Prompts, and the cache key of one.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde_json::json;

use crate::{Error, Model, Result};

pub(crate) type Key = [u8; 32];

/// One chat message.
#[derive(Clone, Debug, Serialize)]
pub struct Message {
    /// `system`, `user` or `assistant`.
    pub role: &'static str,
    /// Its text.
    pub content: String,
}

/// The messages that many prompts start with. They are encoded and hashed once.
#[derive(Debug)]
pub struct Prefix {
    messages: Vec<Message>,
    /// Each message followed by a comma.
    pub(crate) json: String,
    pub(crate) digest: Key,
    pub(crate) tokens: f64,
}

impl Prefix {
    /// An empty list is fine.
    pub fn new(messages: Vec<Message>) -> Arc<Self> {
        let mut hasher = blake3::Hasher::new();
        for message in &messages {
            hash_parts(&mut hasher, &[message.role.as_bytes(), message.content.as_bytes()]);
        }
        Arc::new(Self {
            json: messages
                .iter()
                .map(|message| format!("{{\"role\":{},\"content\":{}}},", json!(message.role), json!(message.content)))
                .collect(),
            digest: hasher.finalize().into(),
            tokens: messages.iter().map(|message| rough_tokens(&message.content)).sum(),
            messages,
        })
    }

    /// The messages as they were given.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }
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
        let digest = blake3::Hasher::new().update_reader(std::fs::File::open(&path)?)?.finalize().into();
        Ok(Self { path, media_type, digest })
    }

    pub(crate) fn data_url(&self) -> Result<String> {
        use base64::Engine;
        let bytes = std::fs::read(&self.path).map_err(|error| {
            Error::Setup(format!("{}: {error}; put the image back and run again", self.path.display()))
        })?;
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

/// Four bytes a token, and four tokens to frame a message. The replies' `usage` corrects it.
pub(crate) fn rough_tokens(text: &str) -> f64 {
    text.len() as f64 / 4.0 + 4.0
}

/// Released caches depend on these bytes: a change here needs a new cache format and a migration.
pub(crate) struct KeyMaker(Key);

impl KeyMaker {
    pub fn new(model: &Model) -> Self {
        let mut settings = json!([model.name, model.temperature, model.top_p, model.seed, model.body]);
        settings.sort_all_objects();
        Self(blake3::hash(settings.to_string().as_bytes()).into())
    }

    pub fn key(&self, prompt: &Prompt) -> Key {
        let image = prompt.image.as_ref().map_or(&[][..], |image| &image.digest);
        let mut hasher = blake3::Hasher::new();
        hash_parts(&mut hasher, &[&self.0, &prompt.prefix.digest, prompt.text.as_bytes(), image]);
        hasher.finalize().into()
    }
}

/// Lengths keep `ab, c` apart from `a, bc`.
pub(crate) fn hash_parts(hasher: &mut blake3::Hasher, parts: &[&[u8]]) {
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
}
