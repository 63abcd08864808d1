//! What the Python package calls. `idkgen/__init__.py` documents each function.

use std::ffi::OsString;
use std::sync::LazyLock;

use idkgen_abstain::{Phrases, Stance, Thresholds, Verdict, final_text};
use idkgen_eval::Readers;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static READERS: LazyLock<Readers> =
    LazyLock::new(|| Readers::new(&Phrases::english(), Thresholds::default()).expect("the built-in phrases are valid"));

/// It takes over the process's signals and logging, so it is called once, by a process that does nothing else.
#[pyfunction]
fn main(python: Python, arguments: Vec<OsString>) -> u8 {
    python.detach(|| idkgen::main(arguments))
}

/// Judges one reply: "abstains", "hedges" or "answers". None if it is in a language that has no phrases.
#[pyfunction]
#[pyo3(signature = (reply, question = ""))]
fn verdict(reply: &str, question: &str) -> Option<&'static str> {
    READERS.verdict(question, final_text(reply, question).answer()).map(Verdict::name)
}

#[pyfunction]
fn reward(reply: &str, question: &str, stance: &str, answers: Vec<String>) -> PyResult<f64> {
    let Some(stance) = Stance::named(stance) else {
        let known = Stance::ALL.map(Stance::name).join(", ");
        return Err(PyValueError::new_err(format!("there is no stance {stance:?}; there are: {known}")));
    };
    Ok(idkgen_eval::reward(reply, question, stance, answers.into_iter().collect(), &READERS))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{main, reward, verdict};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
