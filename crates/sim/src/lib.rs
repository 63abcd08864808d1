//! A loopback OpenAI-compatible provider with quotas and faults, for tests and benchmarks.

mod batches;
mod billing;
mod chat;
mod model;
mod quota;
mod wording;
mod writer;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::serve::ListenerExt;
pub use batches::BatchSettings;
pub use chat::{Action, FAULTS, completion};
pub use model::{LUNA, Overrun, Reasoning};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// How the provider behaves. It can be changed while it runs.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Each is a bucket that holds one second's worth. Tokens are charged on arrival as prompt + n x cap.
    pub rpm: Option<f64>,
    pub tpm: Option<f64>,
    /// Count the limits in fixed windows of this many seconds instead.
    pub window: Option<f64>,
    /// Send the limits in OpenAI's headers.
    pub headers: bool,
    /// The median in seconds, and the sigma of its log-normal spread.
    pub latency: f64,
    pub sigma: f64,
    /// Serve this many at once and queue the rest, as a local server does.
    pub slots: Option<usize>,
    /// The share of requests that meet one of `FAULTS`, and the share refused at any speed.
    pub faults: f64,
    pub random_refusals: f64,
    pub ignore_n: bool,
    /// Give one prompt the same reply every time.
    pub greedy: bool,
    /// Answer as if no image had been sent, as servers do for a text model.
    pub drop_images: bool,
    pub reasoning: Option<Reasoning>,
    /// Requests a minute that one `prompt_cache_key` takes before the rest miss the prompt cache.
    pub cache_key_rpm: Option<usize>,
    /// The `model` of a reply, in place of `sim-1`.
    pub served_name: Option<String>,
    pub seed: u64,
    /// Keep each request's body and headers in the log.
    pub keep_bodies: bool,
    pub batch: BatchSettings,
}

/// One chat request, online or in a batch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Seen {
    /// Seconds since the server started.
    pub at: f64,
    pub status: u16,
    pub tokens: u64,
    /// Whether it was billed and gave usable replies.
    pub paid: bool,
    /// What it added to the bill.
    pub usd: f64,
    pub in_flight: usize,
    pub in_batch: bool,
    /// Stands for the last message, so that two requests for one row can be matched.
    pub key: u64,
    #[serde(skip)]
    pub body: Value,
    #[serde(skip)]
    pub uri: String,
    #[serde(skip)]
    pub headers: axum::http::HeaderMap,
}

impl Seen {
    pub fn last_message(&self) -> &str {
        writer::last_message(&self.body)
    }
}

/// Decides a request's fate from its number and content. With `None`, the settings do.
type Script = Box<dyn FnMut(usize, &Seen) -> Option<Action> + Send>;

pub struct State {
    pub settings: Settings,
    pub log: Vec<Seen>,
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
    pub port: u16,
    shared: Shared,
    stop: Option<(tokio::sync::oneshot::Sender<()>, std::thread::JoinHandle<()>)>,
}

impl Sim {
    pub fn start(settings: Settings) -> Self {
        Self::start_on(0, settings)
    }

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

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.shared.lock()
    }

    pub fn script(&self, script: impl FnMut(usize, &Seen) -> Option<Action> + Send + 'static) {
        self.state().script = Some(Box::new(script));
    }

    pub fn log(&self) -> Vec<Seen> {
        self.state().log.clone()
    }

    pub fn requests(&self) -> usize {
        self.state().log.len()
    }

    pub fn bill(&self) -> f64 {
        self.state().log.iter().map(|seen| seen.usd).sum()
    }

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
