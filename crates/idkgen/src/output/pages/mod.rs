//! The HTML pages. Each is one file with no outside resource, and all data in it is escaped.

mod report;
mod scores;

use anyhow::Result;
use minijinja::{Environment, Value};
pub use report::Report;
pub use scores::scores;

/// The `.html` names turn escaping on.
fn render(page: &'static str, values: Value) -> Result<String> {
    let mut templates = Environment::new();
    templates.add_template("base.html", include_str!("base.html"))?;
    templates.add_template("page.html", page)?;
    Ok(templates.get_template("page.html")?.render(values)?)
}
