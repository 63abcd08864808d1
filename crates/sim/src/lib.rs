//! A loopback OpenAI-compatible provider with quotas and faults, for tests and benchmarks.

mod action;
mod batch_store;
mod batches;
mod billing;
mod chat;
mod model;
mod quota;
mod seen;
mod settings;
mod state;
mod wording;
mod writer;

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

pub use action::{Action, completion};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::get;
use axum::serve::ListenerExt;
pub use chat::FAULTS;
pub use model::LUNA;
pub use seen::Seen;
use serde_json::json;
pub use settings::{BatchSettings, Overrun, Reasoning, Settings};
use state::Shared;
pub use state::State;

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
