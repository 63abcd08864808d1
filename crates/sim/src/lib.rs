//! A loopback OpenAI-compatible provider with quotas and faults, for tests and benchmarks.

mod action;
mod batches;
mod billing;
mod chat;
mod model;
mod quota;
mod wording;
mod writer;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

pub use action::{Action, completion};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::serve::ListenerExt;
pub use batches::BatchSettings;
pub use chat::FAULTS;
pub use model::{LUNA, Overrun, Reasoning};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// How the provider behaves. It can be changed while it runs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Each is a bucket that holds one second's worth. Tokens are charged on arrival as prompt + n x cap.
    pub rpm: Option<f64>,
    /// The limit on tokens a minute.
    pub tpm: Option<f64>,
    /// Count the limits in fixed windows of this many seconds instead.
    pub window: Option<f64>,
    /// Send the limits in OpenAI's headers.
    pub headers: bool,
    /// The median in seconds, and the sigma of its log-normal spread.
    pub latency: f64,
    /// The spread of the latency's logarithm.
    pub sigma: f64,
    /// Serve this many at once and queue the rest, as a local server does.
    pub slots: Option<usize>,
    /// The share of requests that meet one of `FAULTS`, and the share refused at any speed.
    pub faults: f64,
    /// The share of requests that are refused at random, within the quota.
    pub random_refusals: f64,
    /// Gives one reply, however many are asked for.
    pub ignore_n: bool,
    /// Give one prompt the same reply every time.
    pub greedy: bool,
    /// Answer as if no image had been sent, as servers do for a text model.
    pub drop_images: bool,
    /// Makes it a model that reasons before it replies.
    pub reasoning: Option<Reasoning>,
    /// Requests a minute that one `prompt_cache_key` takes before the rest miss the prompt cache.
    pub cache_key_rpm: Option<usize>,
    /// The `model` of a reply, in place of `sim-1`.
    pub served_name: Option<String>,
    /// For all that is random.
    pub seed: u64,
    /// Keep each request's body and headers in the log.
    pub keep_bodies: bool,
    /// How the Batch API behaves.
    pub batch: BatchSettings,
}

/// One chat request, online or in a batch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Seen {
    /// Seconds since the server started.
    pub at: f64,
    /// Of its response.
    pub status: u16,
    /// What it was charged against the quota.
    pub tokens: u64,
    /// Whether it was billed and gave usable replies.
    pub paid: bool,
    /// What it added to the bill.
    pub usd: f64,
    /// Requests under way when it came.
    pub in_flight: usize,
    /// Whether it was a line of a batch.
    pub in_batch: bool,
    /// Stands for the last message, so that two requests for one row can be matched.
    pub key: u64,
    /// Kept only with `keep_bodies`.
    #[serde(skip)]
    pub body: Value,
    /// Its path and query.
    #[serde(skip)]
    pub uri: String,
    /// As they came.
    #[serde(skip)]
    pub headers: axum::http::HeaderMap,
}

impl Seen {
    /// The text of the last message in its body.
    pub fn last_message(&self) -> &str {
        writer::last_message(&self.body)
    }
}

/// Decides a request's fate from its number and content. With `None`, the settings do.
type Script = Box<dyn FnMut(usize, &Seen) -> Option<Action> + Send>;

/// All that the simulator knows.
pub struct State {
    /// A test may change these while it runs.
    pub settings: Settings,
    /// Every request, in order.
    pub log: Vec<Seen>,
    /// The Batch API's files and batches.
    pub batches: batches::Batches,
    script: Option<Script>,
    started: Instant,
    random: fastrand::Rng,
    allowances: [quota::Allowance; 2],
    prompt_cache: billing::PromptCache,
    writer: writer::Writer,
    in_flight: usize,
    slots: Option<Arc<tokio::sync::Semaphore>>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<State>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

/// Stops, and closes its connections, when dropped.
pub struct Sim {
    /// On 127.0.0.1.
    pub port: u16,
    shared: Shared,
    stop: Option<(tokio::sync::oneshot::Sender<()>, std::thread::JoinHandle<()>)>,
}

impl Sim {
    /// On a free port.
    pub fn start(settings: Settings) -> Self {
        Self::start_on(0, settings)
    }

    /// On this port, as a server that comes back would.
    pub fn start_on(port: u16, settings: Settings) -> Self {
        let shared = Shared(Arc::new(Mutex::new(State {
            random: fastrand::Rng::with_seed(settings.seed),
            slots: settings.slots.map(|slots| Arc::new(tokio::sync::Semaphore::new(slots))),
            settings,
            log: Vec::new(),
            batches: Default::default(),
            script: None,
            started: Instant::now(),
            allowances: Default::default(),
            prompt_cache: Default::default(),
            writer: Default::default(),
            in_flight: 0,
        })));
        let api = batches::routes().route(
            "/models",
            get(async || axum::Json(json!({"object": "list", "data": (["sim-small", "sim-large"].map(|id| json!({"id": id, "object": "model", "created": 0, "owned_by": "sim"})))}))),
        );
        let app = Router::new()
            .nest("/v1", api)
            .route(
                "/log",
                get(async |axum::extract::State(shared): axum::extract::State<Shared>| {
                    axum::Json(json!(shared.lock().log))
                }),
            )
            .route(
                "/count",
                get(async |axum::extract::State(shared): axum::extract::State<Shared>| {
                    shared.lock().log.len().to_string()
                }),
            )
            .fallback(chat::serve)
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
        let listen = || {
            let _in_runtime = runtime.enter();
            let socket = tokio::net::TcpSocket::new_v4()?;
            socket.set_reuseaddr(true)?;
            socket.bind(([127, 0, 0, 1], port).into())?;
            socket.listen(4096)
        };
        let listener = listen().expect("a loopback port");
        let port = listener.local_addr().expect("an address").port();
        let (stop, stopped) = tokio::sync::oneshot::channel();
        let thread = std::thread::spawn(move || {
            runtime.block_on(async {
                let server = axum::serve(listener.tap_io(|socket| drop(socket.set_nodelay(true))), app);
                tokio::select! { _ = server => {}, _ = stopped => {} }
            });
        });
        Self { port, shared, stop: Some((stop, thread)) }
    }

    /// The base URL, ending in `/v1`.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    /// Requests wait while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.lock()
    }

    /// It is given each request with its number. Where it returns `None`, the reply is the usual one.
    pub fn script(&self, script: impl FnMut(usize, &Seen) -> Option<Action> + Send + 'static) {
        self.state().script = Some(Box::new(script));
    }

    /// A copy of the log so far.
    pub fn log(&self) -> Vec<Seen> {
        self.state().log.clone()
    }

    /// How many have come.
    pub fn requests(&self) -> usize {
        self.state().log.len()
    }

    /// In US dollars.
    pub fn bill(&self) -> f64 {
        self.state().log.iter().map(|seen| seen.usd).sum()
    }

    /// How many requests were paid for.
    pub fn paid(&self) -> usize {
        self.state().log.iter().filter(|seen| seen.paid).count()
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.stop.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
