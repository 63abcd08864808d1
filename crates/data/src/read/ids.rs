//! A file of question ids: plain lines, a list, or any file of rows with an id column, such as `failed.jsonl`.

use std::path::Path;

use foldhash::HashSet;

use super::column_names::Field;
use super::columns::Columns;
use super::container::{self, Content};
use super::parse_list;
use super::rows::read_content;
use super::sink::{FileFacts, Sink};
use crate::Result;

/// Question ids from the user's files.
#[derive(Debug, Default)]
pub struct IdList {
    exact: Vec<String>,
    /// Typed by a person. Which `#` and `,` are part of an id shows only beside the ids that exist.
    lines: Vec<String>,
}

impl IdList {
    /// A list with an id a line, a JSON list, or rows that have ids.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        container::open(path, &mut |content| match content {
            Content::Empty => Ok(()),
            Content::Json(source) => self.add_json(&container::whole_text(source)?),
            Content::Text(text) => {
                // With no header, it is lines.
                if self.add_rows(Content::Text(text.clone())).is_err() {
                    self.lines.extend(text.split(['\n', '\r']).map(|line| line.trim().to_owned()));
                }
                Ok(())
            }
            other => self.add_rows(other),
        })
    }

    fn add_json(&mut self, text: &str) -> Result<()> {
        match parse_list(text.trim())
            .filter(|_| !text.trim_start_matches(['[', ' ', '\n', '\r', '\t']).starts_with('{'))
        {
            Some(list) => self.exact.extend(list),
            None => self.add_rows(Content::Json(&mut text.as_bytes()))?,
        }
        Ok(())
    }

    fn add_rows(&mut self, content: Content) -> Result<()> {
        let on_row = &mut |row: &super::row::Row| {
            self.exact.push(row.text(Field::Id).into());
            Ok(())
        };
        read_content(content, &mut Sink { columns: &Columns::ids(), about: &mut FileFacts::default(), on_row })
    }

    /// Whether no file has given an id.
    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.lines.is_empty()
    }

    /// A line that is an id is taken whole. In any other, `#` begins a comment, and `,`, `;` and tabs separate ids.
    pub fn ids(&self, exists: impl Fn(&str) -> bool) -> HashSet<&str> {
        let mut ids: HashSet<&str> = self.exact.iter().map(String::as_str).collect();
        for line in &self.lines {
            let ends_id = |before: &&str| before.is_empty() || before.ends_with(char::is_whitespace) || exists(before);
            let before_comment = line.match_indices('#').map(|(at, _)| &line[..at]).find(ends_id).unwrap_or(line);
            match [line, before_comment].map(unquote).into_iter().find(|whole| exists(whole)) {
                Some(id) => _ = ids.insert(id),
                None => ids.extend(before_comment.split([',', ';', '\t']).map(unquote)),
            }
        }
        ids.remove("");
        ids
    }
}

fn unquote(id: &str) -> &str {
    id.trim().trim_matches('"')
}
