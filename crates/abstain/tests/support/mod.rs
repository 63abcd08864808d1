use std::sync::{Arc, LazyLock};

use idkgen_abstain::{Answers, Phrases, StanceReader, Thresholds};
use serde::de::DeserializeOwned;

pub static READER: LazyLock<Arc<StanceReader>> =
    LazyLock::new(|| StanceReader::new(&Phrases::english(), Thresholds::default()).unwrap().into());

/// As in "dog*9,not sure".
pub fn votes(text: &str) -> Answers {
    let each = |vote| match str::rsplit_once(vote, '*') {
        Some((answer, count)) => vec![answer; count.parse().unwrap()],
        None => vec![vote],
    };
    text.split(',').flat_map(each).collect()
}

pub fn real_text(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../../shared/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn real_rows<T: DeserializeOwned>(name: &str) -> Vec<T> {
    real_text(&format!("stances/{name}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
