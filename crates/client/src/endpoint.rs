//! Where requests go, and the only code that sees the key.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::wire::{Failure, Response};
use crate::{Error, Result};

const MAX_REPLY_BYTES: usize = 16 << 20;
/// Shorter keys are placeholders such as "x", and hiding those would mangle every message.
const SHORTEST_SECRET: usize = 6;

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
    secrets: std::sync::Arc<[SecretString]>,
}

impl Endpoint {
    /// `base` is the URL before `/chat/completions`. Its query, such as Azure's `api-version`, is kept.
    pub fn new<'a>(
        base: Url,
        key: Option<&str>,
        auth: Auth,
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        let mut sent = HeaderMap::new();
        let mut secrets: Vec<&str> = key.into_iter().chain(base.password()).collect();
        let mut add = |name: HeaderName, value: &str| {
            let mut value = HeaderValue::from_str(value).map_err(|_| {
                Error::Setup(format!(
                    "the value for the {name} header holds a line break or a control character; remove it"
                ))
            })?;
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
            add(
                name.parse()
                    .map_err(|_| Error::Setup(format!("{name:?} is not a valid header name; check [headers]")))?,
                value,
            )?;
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
        let http = builder.build().map_err(|error| {
            Error::Setup(format!("cannot set up HTTPS: {}; install the system's CA certificates", causes(&error)))
        })?;
        Ok(Self { http, chat: join(&base, &["chat", "completions"]), base, secrets })
    }

    /// The scheme, host and port, which are safe to print.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// The names that the server lists under `/models`, or why there are none.
    pub async fn models(&self) -> Result<Vec<String>> {
        let request = self.request(Method::GET, &["models"]);
        let response = self.send(request, Duration::from_secs(10), MAX_REPLY_BYTES).await;
        let list = response.and_then(|response| response.json()).map_err(|failure| Error::Setup(failure.message))?;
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
        let transport = |error: reqwest::Error| match error.is_connect() {
            true => Failure::unreachable(causes(&error.without_url())),
            false => Failure::dropped(causes(&error.without_url())),
        };
        let exchange = async {
            let mut response = request.send().await.map_err(transport)?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await.map_err(transport)? {
                if body.len() + chunk.len() > max_bytes {
                    return Err(Failure::unusable(format!("the reply is over the limit of {} MiB", max_bytes >> 20)));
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
        tokio::time::timeout(deadline, exchange).await.unwrap_or_else(|_| Err(Failure::timed_out(deadline)))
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

/// reqwest's own message says only "error sending request".
fn causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
