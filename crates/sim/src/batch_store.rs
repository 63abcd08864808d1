//! The files and batches that the Batch API holds.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value;

#[derive(Default)]
pub struct Batches {
    /// By id: the name and the content.
    pub files: BTreeMap<String, (String, String)>,
    pub all: Vec<Batch>,
    pub(crate) made: usize,
}

pub struct Batch {
    /// As it will look once it has ended.
    pub ended: Value,
    pub(crate) ends_at: Instant,
    pub(crate) tokens: u64,
}

impl Batches {
    pub(crate) fn add_file(&mut self, name: &str, content: String) -> String {
        self.made += 1;
        let id = format!("file-{}", self.made);
        self.files.insert(id.clone(), (name.into(), content));
        id
    }

    pub(crate) fn find(&mut self, id: &str) -> Option<&mut Batch> {
        self.all.iter_mut().find(|batch| batch.ended["id"] == id)
    }
}

impl Batch {
    pub(crate) fn view(&self) -> Value {
        let mut view = self.ended.clone();
        if Instant::now() < self.ends_at {
            (view["status"], view["output_file_id"], view["error_file_id"], view["errors"]) =
                ("in_progress".into(), Value::Null, Value::Null, Value::Null);
        }
        view
    }
}
