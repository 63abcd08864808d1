//! When two rows are about the same image. `--holdout`, `mix` and `eval` all go by this.
//!
//! An image is its path. A longer path may end in a shorter one, as `/data/scan1/a.jpg` does in `scan1/a.jpg`. A file
//! name alone says something only where a data set makes its names unique.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use idkgen_abstain::text::is_number;

use super::paths::{coco_2014_number, file_name, media_type, short_name, stem};

/// What a row says of its image: a path, an id, or both.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ImageName<'a> {
    path: Cow<'a, str>,
    id: &'a str,
}

/// How sure it is that two names are of one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They surely are.
    Same,
    /// One side gives only a file name or a number, which the other's path ends in.
    Perhaps,
}

/// The ways in which a name can be looked up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Handle<'a> {
    UniqueName(&'a str),
    Path(&'a str),
    EndOfPath(&'a str),
    IdAlone(&'a str),
    IdWithPath(&'a str),
    ShortName(&'a str),
}

impl<'a> ImageName<'a> {
    /// Either may be empty.
    pub fn new(path: &'a str, id: &'a str) -> Self {
        // Some data sets put the file name where the id belongs, and others the id where the path does.
        let is_path = |text: &str| text.contains(['/', '\\']) || media_type(text).is_some();
        let (path, id) = match (path, id) {
            ("", id) if is_path(id) => (id, ""),
            (path, "") if is_number(path) => ("", path),
            both => both,
        };
        let id = if is_number(id) { short_name(id) } else { id };
        Self { path: tidy(path), id }
    }

    /// Whether it has neither a path nor an id.
    pub fn is_empty(&self) -> bool {
        self.path.is_empty() && self.id.is_empty()
    }

    /// Whether it is a name that its data set makes unique.
    pub fn is_unique(&self) -> bool {
        unique_name(&self.path).is_some()
    }

    /// One text for each image, to hash.
    pub fn key(&self) -> &str {
        if self.path.is_empty() { self.id } else { unique_name(&self.path).unwrap_or(&self.path) }
    }

    /// `None` if they are different images.
    pub fn likeness(&self, other: &ImageName) -> Option<Likeness> {
        if self.path == other.path && !self.path.is_empty() {
            return Some(Likeness::Same);
        }
        let handles = other.handles();
        self.searches().into_iter().find(|search| handles.contains(&search.handle)).map(|search| search.means)
    }

    fn handles(&self) -> Vec<Handle<'_>> {
        let mut handles = Vec::with_capacity(4);
        if self.path.is_empty() {
            handles.push(Handle::IdAlone(self.id));
            return handles;
        }
        match unique_name(&self.path) {
            Some(name) => handles.extend([Handle::UniqueName(name), Handle::IdWithPath(name)]),
            None => {
                handles.extend([Handle::Path(&self.path), Handle::ShortName(short_name(&self.path))]);
                handles.extend(ends(&self.path).map(Handle::EndOfPath));
            }
        }
        if !self.id.is_empty() && !handles.contains(&Handle::IdWithPath(self.id)) {
            handles.push(Handle::IdWithPath(self.id));
        }
        handles
    }

    /// The surest first.
    fn searches(&self) -> Vec<Search<'_>> {
        let same = |handle| Search { handle, means: Likeness::Same };
        let perhaps = |handle| Search { handle, means: Likeness::Perhaps };
        if self.path.is_empty() {
            let id = self.id;
            return vec![same(Handle::IdAlone(id)), same(Handle::IdWithPath(id)), perhaps(Handle::ShortName(id))];
        }
        let mut searches = Vec::with_capacity(6);
        match unique_name(&self.path) {
            Some(name) => searches.extend([same(Handle::UniqueName(name)), same(Handle::IdAlone(name))]),
            None => {
                let by_end = |end: &str, handle| if end.contains('/') { same(handle) } else { perhaps(handle) };
                searches.extend([same(Handle::Path(&self.path)), by_end(&self.path, Handle::EndOfPath(&self.path))]);
                searches.extend(ends(&self.path).map(|end| by_end(end, Handle::Path(end))));
                searches.push(perhaps(Handle::IdAlone(short_name(&self.path))));
            }
        }
        if !self.id.is_empty() {
            searches.push(same(Handle::IdAlone(self.id)));
        }
        searches.sort_by_key(|search| search.means);
        searches
    }
}

impl fmt::Display for ImageName<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.path.is_empty() { write!(out, "image id {:?}", self.id) } else { write!(out, "{:?}", self.path) }
    }
}

struct Search<'a> {
    handle: Handle<'a>,
    means: Likeness,
}

/// Finds images among many, in a time that does not depend on how many.
pub struct ImageIndex<'a>(HashMap<Handle<'a>, Vec<usize>>);

/// The images that a name may be of.
pub struct Found<'a> {
    /// The same for all of them.
    pub likeness: Likeness,
    /// Where they stand among the names that the index was made from. At least one.
    pub positions: &'a [usize],
}

impl<'a> ImageIndex<'a> {
    /// Empty names are never found.
    pub fn new(names: &'a [ImageName]) -> Self {
        let mut index = HashMap::<_, Vec<usize>>::default();
        for (position, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            name.handles().into_iter().for_each(|handle| index.entry(handle).or_default().push(position));
        }
        Self(index)
    }

    /// The closest matches only.
    pub fn find<'b>(&'b self, name: &'b ImageName) -> Option<Found<'b>> {
        let index: &HashMap<Handle<'b>, _> = &self.0;
        let found = |search: Search<'b>| Some(Found { likeness: search.means, positions: index.get(&search.handle)? });
        name.searches().into_iter().find_map(found)
    }
}

/// The id in a name of COCO's (in its 2014 and 2017 spellings), VizWiz's or Open Images', which TextVQA uses.
fn unique_name(path: &str) -> Option<&str> {
    let stem = stem(file_name(path));
    let is_coco_2017 = stem.len() == 12 && stem.starts_with("000000") && is_number(stem);
    let is_vizwiz =
        stem.starts_with("VizWiz_") && stem.matches('_').count() == 2 && stem.rsplit('_').next().is_some_and(is_number);
    // With many zeros in front it is a counter.
    let is_open_images =
        stem.len() == 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit()) && !stem.starts_with("000000");
    (is_coco_2017 || coco_2014_number(stem).is_some() || is_vizwiz || is_open_images).then(|| short_name(path))
}

/// What is left of a path as its folders are taken off, one by one.
fn ends(path: &str) -> impl Iterator<Item = &str> {
    /// Keeps the work on a path linear in its length.
    const DEEPEST: usize = 16;
    path.rmatch_indices('/').take(DEEPEST).map(|(at, _)| &path[at + 1..]).collect::<Vec<_>>().into_iter().rev()
}

fn tidy(path: &str) -> Cow<'_, str> {
    let path = match path.split_once('?') {
        // Label Studio's link to a local file.
        Some((link, query)) if link.ends_with("/local-files/") => query.trim_start_matches("d="),
        // A signed URL.
        Some((file, _)) if media_type(file).is_some() => file,
        _ => path,
    };
    if !path.contains('\\') && !path.contains("./") && !path.contains("//") {
        return path.into();
    }
    path.split(['/', '\\']).filter(|step| !matches!(*step, "" | ".")).collect::<Vec<_>>().join("/").into()
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Perhaps, Same};
    use super::*;

    #[test]
    fn likeness_is_the_same_both_ways_and_in_an_index() {
        for (a, b, expected) in [
            ("scan1/source.jpg", "scan9/source.jpg", None),
            ("scan1/source.jpg", ".\\scan1\\source.jpg", Some(Same)),
            ("scan1/source.jpg", "/data/scan1/source.jpg", Some(Same)),
            ("scan1/source.jpg", "/data/rescan1/source.jpg", None),
            ("scan1/source.jpg", "source.jpg", Some(Perhaps)),
            ("scan1/a.jpg", "https://example.org/scan1/a.jpg?signature=1/2", Some(Same)),
            ("scan1/a.jpg", "/data/local-files/?d=scan1/a.jpg", Some(Same)),
            ("COCO_val2014_000000000042_1.jpg", "COCO_val2014_000000000099_1.jpg", None),
            ("train_images/1234567890123456.jpg", "images/1234567890123456.jpg", Some(Same)),
            ("a.jpg", "a.png", None),
            ("01.jpg", "1.jpg", None),
            ("val2014/COCO_val2014_000000000042.jpg", "coco/train2017/000000000042.jpg", Some(Same)),
            ("COCO_val2014_000000000042.jpg", "42.jpg", None),
            ("COCO_val2014_000000000042.jpg", "42", Some(Same)),
            ("img/042.jpg", "42", Some(Perhaps)),
            ("north/202401011230.jpg", "south/202401011230.jpg", None),
            ("val/VizWiz_val_00000001.jpg", "VizWiz_val_00000001.jpg", Some(Same)),
            ("VizWiz_train_00000001.jpg", "VizWiz_val_00000001.jpg", None),
            ("train_images/003a8ae2ef43b901.jpg", "textvqa/003a8ae2ef43b901.jpg", Some(Same)),
        ] {
            for (a, b) in [(a, b), (b, a)] {
                let (a, others) = (ImageName::new(a, ""), [ImageName::new(b, "")]);
                assert_eq!(a.likeness(&others[0]), expected, "{a} and {b}");
                assert_eq!(ImageIndex::new(&others).find(&a).map(|found| found.likeness), expected, "{a} in {b}");
            }
        }
    }
}
