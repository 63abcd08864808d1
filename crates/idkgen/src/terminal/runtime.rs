use anyhow::{Context, Result};

/// One thread does it all: the work is waiting, and handing replies between threads costs more than it saves.
pub fn block_on<F: Future>(future: F) -> Result<F::Output> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().context("cannot start the async runtime")?;
    let output = runtime.block_on(future);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(output)
}
