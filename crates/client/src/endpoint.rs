//! Where requests go, and the only code that sees the key.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::wire::{Failure, Flaw, Response};
use crate::{Error, Result};

const MAX_REPLY_BYTES: usize = 16 << 20;
/// Shorter keys are placeholders such as "x", and hiding those would mangle every message.
const SHORTEST_SECRET: usize = 6;
/// A deadline is counted down in steps of this length. One that ends late was slept through.
const DEADLINE_STEP: Duration = Duration::from_secs(1);

/// How the key is sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Auth {
    /// `Authorization: Bearer <key>`.
    #[default]
    Bearer,
    /// `api-key: <key>`, as Azure wants it.
    ApiKey,
}

/// A server and the credentials for it. Clones share their connections.
#[derive(Clone)]
pub struct Endpoint {
    http: reqwest::Client,
    base: Url,
    chat: Url,
    secrets: Arc<[SecretString]>,
}

impl Endpoint {
    /// `base` is the URL before `/chat/completions`, and the key is sent as a bearer token.
    pub fn new(base: Url, key: Option<&str>) -> Result<Self> {
        Self::with_headers(base, key, Auth::Bearer, [])
    }

    /// As [`Endpoint::new`], with more headers for every request. The query of `base`, such as Azure's `api-version`,
    /// is kept.
    pub fn with_headers<'a>(
        base: Url,
        key: Option<&str>,
        auth: Auth,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        let mut sent = HeaderMap::new();
        let mut secrets: Vec<&str> = key.into_iter().chain(base.password()).collect();
        let mut add = |name: HeaderName, value: &str| {
            let mut value = HeaderValue::from_str(value).map_err(|_| Error::HeaderValue(name.to_string()))?;
            value.set_sensitive(true);
            sent.insert(name, value);
            Ok::<_, Error>(())
        };
        match (key, auth) {
            (Some(key), Auth::Bearer) => add(AUTHORIZATION, &format!("Bearer {key}"))?,
            (Some(key), Auth::ApiKey) => add(HeaderName::from_static("api-key"), key)?,
            (None, _) => {}
        }
        for (name, value) in headers {
            add(name.parse().map_err(|_| Error::HeaderName(name.into()))?, value)?;
            secrets.extend(value.rsplit(' ').next().filter(|_| is_credential(name)));
        }
        let in_query: Vec<_> =
            base.query_pairs().filter(|(name, _)| is_credential(name)).map(|(_, value)| value).collect();
        secrets.extend(in_query.iter().map(|value| &**value));
        let secrets =
            secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET).map(SecretString::from).collect();

        let origin = base.origin();
        // reqwest would drop `Authorization` on the way to another host, but not `api-key`, and not the prompts.
        let same_origin = reqwest::redirect::Policy::custom(move |attempt| {
            let keeps_body = matches!(attempt.status().as_u16(), 307 | 308);
            if keeps_body && attempt.url().origin() == origin && attempt.previous().len() < 5 {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let mut builder = reqwest::Client::builder()
            .default_headers(sent)
            .user_agent(concat!("idkgen/", env!("CARGO_PKG_VERSION")))
            .redirect(same_origin)
            .connect_timeout(Duration::from_secs(15));
        if is_loopback(&base) {
            builder = builder.no_proxy();
        }
        if base.scheme() == "http" {
            // Loading the system's certificates takes longer than a small run.
            builder = builder.tls_certs_only([]);
        }
        let http = builder.build().map_err(|error| Error::Https(error.into()))?;
        Ok(Self { http, chat: join(&base, &["chat", "completions"]), base, secrets })
    }

    /// The scheme, host and port, which are safe to print.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// The names that the server lists under `/models`.
    pub async fn models(&self) -> std::result::Result<Vec<String>, Failure> {
        let request = self.request(Method::GET, &["models"]);
        let list: serde_json::Value = self.send(request, Duration::from_secs(10), MAX_REPLY_BYTES).await?.json()?;
        Ok(list["data"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| model["id"].as_str())
            .map(String::from)
            .collect())
    }

    /// Azure's paths start so. So do Groq's.
    pub(crate) fn is_azure(&self) -> bool {
        self.base.path().starts_with("/openai") && self.base.host_str() != Some("api.groq.com")
    }

    /// Whether the URL is of Azure's older kind, with an `api-version` and no `/v1`.
    pub(crate) fn is_older_azure(&self) -> bool {
        self.is_azure() && !self.base.path().starts_with("/openai/v1")
    }

    /// For files, batches and models. On Azure's older URLs these are not under the deployment.
    pub(crate) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.http.request(method, self.url(path))
    }

    pub(crate) fn page(&self, path: &str, after: Option<&str>) -> RequestBuilder {
        let mut url = self.url(&[path]);
        url.query_pairs_mut().append_pair("limit", "100").extend_pairs(after.map(|id| ("after", id)));
        self.http.get(url)
    }

    fn url(&self, path: &[&str]) -> Url {
        let mut root = self.base.clone();
        root.set_path(self.base.path().split("/deployments/").next().unwrap_or_default());
        join(&root, path)
    }

    pub(crate) async fn chat(&self, body: Vec<u8>, deadline: Duration) -> std::result::Result<Response, Failure> {
        let request = self
            .http
            .post(self.chat.clone())
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .body(body);
        self.send(request, deadline, MAX_REPLY_BYTES).await
    }

    /// The deadline covers the whole exchange, since keep-alive padding would defeat an idle timeout.
    pub(crate) async fn send(
        &self,
        request: RequestBuilder,
        deadline: Duration,
        max_bytes: usize,
    ) -> std::result::Result<Response, Failure> {
        let exchange = async {
            let mut response = request.send().await.map_err(Failure::in_transit)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(Failure::in_transit)? {
                if body.len() + chunk.len() > max_bytes {
                    return Err(Failure::Unusable(Flaw::Oversized { mebibytes: max_bytes >> 20 }));
                }
                body.extend_from_slice(&chunk);
            }
            let body = String::from_utf8(body).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
            Ok(Response {
                status: response.status().as_u16(),
                headers: std::mem::take(response.headers_mut()),
                body: self.hide_secrets(body),
            })
        };
        within_waking_time(deadline, exchange).await.unwrap_or(Err(Failure::TimedOut(deadline)))
    }

    /// Servers quote the key that they refuse. A placeholder key may be an ordinary word, which a reply must keep.
    fn hide_secrets(&self, body: String) -> String {
        let is_word = |secret: &str| secret.len() < 20 && secret.chars().all(char::is_alphabetic);
        self.secrets.iter().map(ExposeSecret::expose_secret).fold(body, |body, secret| {
            let must_hide = body.contains(secret) && !(is_word(secret) && body.contains("\"choices\""));
            if must_hide { body.replace(secret, "[hidden]") } else { body }
        })
    }
}

fn is_credential(name: &str) -> bool {
    ["key", "auth", "token", "secret", "sig"].iter().any(|word| name.to_ascii_lowercase().contains(word))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Segments are escaped, so an id from the server cannot lead to another path.
fn join(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    url.set_path(base.path().trim_end_matches('/').trim_end_matches("/chat/completions"));
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// As a timeout, but time for which the process was suspended does not count. On waking, every timer is due before the
/// replies that came meanwhile have been read.
async fn within_waking_time<T>(mut left: Duration, work: impl Future<Output = T>) -> Option<T> {
    tokio::pin!(work);
    while !left.is_zero() {
        let (step, started) = (left.min(DEADLINE_STEP), Instant::now());
        if let Ok(done) = tokio::time::timeout(step, &mut work).await {
            return Some(done);
        }
        if started.elapsed() < step + DEADLINE_STEP / 4 {
            left -= step;
        }
    }
    None
}
