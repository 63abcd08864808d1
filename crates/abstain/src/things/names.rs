//! Finds the listed names in text, in the singular or the plural.

use std::ops::Range;

use compact_str::CompactString;
use foldhash::HashMap;

use super::Habitat;
use crate::words;

pub(super) struct Entry {
    /// Normalised, as it was listed.
    pub name: CompactString,
    pub habitat: Habitat,
    pub may_be_twinned: bool,
}

pub(super) struct NamedThing<'a> {
    pub entry: &'a Entry,
    /// Where it stands in the text, without any "'s".
    pub span: Range<usize>,
}

struct Spelling {
    text: String,
    entry: usize,
}

#[derive(Default)]
pub(super) struct Names {
    entries: Vec<Entry>,
    /// By their first word, the longest first.
    spellings: HashMap<CompactString, Vec<Spelling>>,
}

pub(super) fn normalised(name: &str) -> CompactString {
    words::normalise(name).trim().into()
}

impl Names {
    /// A name that is listed twice may be in the scenes of both.
    pub fn add(&mut self, new: Entry) {
        let first_word = |text: &str| CompactString::from(text.split(' ').next().unwrap_or_default());
        let name = new.name.to_string();
        let mut listed = self.spellings.get(&first_word(&name)).into_iter().flatten().map(|spelling| spelling.entry);
        if let Some(known) = listed.find(|&at| self.entries[at].name == name) {
            self.entries[known].habitat |= new.habitat;
            return;
        }
        let mut forms = vec![format!("{name}s")];
        forms.extend(name.ends_with(['s', 'x', 'h', 'o']).then(|| format!("{name}es")));
        forms.extend(name.strip_suffix('y').map(|stem| format!("{stem}ies")));
        forms.push(name);
        for text in forms {
            let spellings = self.spellings.entry(first_word(&text)).or_default();
            let place = spellings.partition_point(|longer| longer.text.len() > text.len());
            spellings.insert(place, Spelling { text, entry: self.entries.len() });
        }
        self.entries.push(new);
    }

    /// `text` is in lower case, with one space between words.
    pub fn mentions<'a>(&'a self, text: &'a str) -> impl Iterator<Item = NamedThing<'a>> {
        let (mut start, mut taken) = (0, 0);
        text.split(' ').filter_map(move |word| {
            let at = start;
            start += word.len() + 1;
            let spellings = self.spellings.get(word.strip_suffix("'s").unwrap_or(word)).filter(|_| at >= taken)?;
            let fits = |spelling: &&Spelling| {
                text[at..].strip_prefix(&spelling.text).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
            };
            let spelling = spellings.iter().find(fits)?;
            taken = at + spelling.text.len();
            Some(NamedThing { entry: &self.entries[spelling.entry], span: at..taken })
        })
    }
}
