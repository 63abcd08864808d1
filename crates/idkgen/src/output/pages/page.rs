//! Puts a page together from its template, its scripts and the data that they show.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use minijinja::{Environment, Value};
use serde::Serialize;

use crate::output::counted;

pub struct Page {
    pub template: &'static str,
    /// They run after `list.js`.
    pub scripts: &'static [&'static str],
}

impl Page {
    /// `values` are for the template, and `data` for the scripts.
    pub fn render(&self, values: Value, data: &impl Serialize) -> Result<String> {
        let mut templates = Environment::new();
        // The `.html` names turn escaping on.
        templates.add_template("base.html", include_str!("base.html"))?;
        templates.add_template("pager.html", include_str!("pager.html"))?;
        templates.add_template("page.html", self.template)?;
        templates.add_filter("figure", with_commas);
        templates.add_filter("counted", |count: u64, noun: &str| {
            counted(count, noun).replacen(&count.to_string(), &with_commas(count), 1)
        });
        // With no "<" left in it, the JSON cannot end its script element.
        let data = serde_json::to_string(data)?.replace('<', "\\u003c");
        let script = [&[include_str!("list.js")], self.scripts].concat().join("\n");
        for (name, text) in [("style", include_str!("style.css").into()), ("script", script), ("data", data)] {
            templates.add_global(name, Value::from_safe_string(text));
        }
        Ok(templates.get_template("page.html")?.render(values)?)
    }
}

fn with_commas(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// A relative link, so that the page still works when a folder that holds both is moved or served.
pub fn link_to_images(images: &Path, page_folder: &Path) -> Result<String> {
    ensure!(images.is_dir(), "{} is not a folder; check --images", images.display());
    let url = |folder: &Path| url::Url::from_directory_path(folder.canonicalize().ok()?).ok();
    let (images, page) = url(images).zip(url(page_folder)).context("cannot make a link to --images")?;
    Ok(page
        .make_relative(&images)
        .map_or_else(|| images.to_string(), |link| format!("./{}/", link.trim_end_matches('/'))))
}
