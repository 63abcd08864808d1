//! The facts about a reply that `weights` adds up. They name cues, word classes, roles and positions, and no word of
//! the reply but those in `FUNCTION_WORDS`.

use std::sync::LazyLock;

use foldhash::HashSet;

use super::cues::Class;
use super::fit::Offer;
use super::outline::{Key, LIST, Outline};
use super::part::Part;
use super::role::Role;
use crate::clauses::Link;
use crate::words::is_title;
use crate::{Asked, Kind};

/// In words. In a longer reply a stray "might" or "not" says little, so only its outline and its doubts count.
const LONGEST_SHORT_REPLY: usize = 28;

static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.iter().copied().collect());
const WORDS: &[&str] = &[
    ",", ":", "?", "all", "am", "any", "as", "be", "been", "but", "by", "can", "could", "from", "has", "have", "i",
    "if", "it", "just", "like", "may", "me", "might", "more", "most", "my", "never", "no", "none", "not", "nothing",
    "off", "only", "or", "should", "so", "some", "still", "that", "them", "there", "this", "too", "what", "whatever",
    "which", "why", "will", "with", "would", "you",
];

/// A few terms, so that the file of weights can be read. They are `'static`, which keeps the vocabulary closed.
pub struct Feature([&'static str; 5]);

impl Feature {
    pub fn terms(&self) -> impl Iterator<Item = &'static str> {
        self.0.into_iter().take_while(|term| !term.is_empty())
    }

    pub fn name(&self) -> String {
        self.terms().collect::<Vec<_>>().join(" ")
    }
}

/// All that is known of a reply in another language, whose prompt set brings phrases for the roles but no grammar.
pub fn in_any_language(parts: &[Part]) -> Vec<Feature> {
    let Outline { doubt, guess, .. } = Outline::of(parts);
    let doubts = if doubt.is_some() { "doubt" } else { "no-doubt" };
    let mut features = Features(Vec::new());
    features.add(["any-language", doubts, guesses(guess)]);
    features.0
}

pub fn in_english(reply: &str, parts: &[Part], asked: &Asked) -> Vec<Feature> {
    let outline = Outline::of(parts);
    let Outline { doubt, statement, guess } = outline;
    let length = parts.iter().map(Part::length).sum();
    let mut features = Features(Vec::with_capacity(96));
    features.of_outline(&outline, length);
    features.of_question(&outline, asked, reply);
    features.of_remarks(parts);
    for key in [doubt, statement, guess].into_iter().flatten() {
        features.of_key(key);
    }
    for (one, other) in [doubt.zip(statement), doubt.zip(guess), statement.zip(guess)].into_iter().flatten() {
        if one.at < other.at { features.of_order(one, other) } else { features.of_order(other, one) }
    }
    if length <= LONGEST_SHORT_REPLY {
        features.of_wording(parts);
    }
    if parts.iter().any(|part| part.clause.has_name) {
        features.add(["named", sort(doubt), sort(guess)]);
    }
    // Hard cases often abstain in no set phrase, which must not teach that a plain statement may.
    if parts.iter().all(Part::is_plain) {
        features.add(["plain"]);
    }
    features.0
}

struct Features(Vec<Feature>);

impl Features {
    fn add<const N: usize>(&mut self, terms: [&'static str; N]) {
        self.0.push(Feature(std::array::from_fn(|at| terms.get(at).copied().unwrap_or_default())));
    }

    fn of_outline(&mut self, outline: &Outline, length: usize) {
        let [doubt, statement, guess] = [outline.doubt, outline.statement, outline.guess].map(sort);
        let size = bucket(length, &[(LONGEST_SHORT_REPLY, "short"), (80, "paragraph")]);
        let words = bucket(length, &[(3, "1-3"), (7, "4-7"), (14, "8-14"), (28, "15-28"), (56, "29-56")]);
        let gravity =
            outline.doubt.map_or("no-doubt", |key| if key.part.role >= Role::Unsure { "grave" } else { "mild" });
        let stated = match outline.statement {
            None => "no-statement",
            Some(key) if key.part.fit.offer >= Offer::Likely => "answer",
            Some(_) => "description",
        };
        self.add(["size", size]);
        self.add(["shape", gravity, stated, guesses(outline.guess)]);
        self.add(["doubt-guess", doubt, guess]);
        self.add(["statement-guess", statement, guess]);
        self.add(["doubt-size", doubt, size]);
        self.add(["guess-size", guess, size]);
        self.add(["statement-length", statement, words]);
    }

    fn of_question(&mut self, outline: &Outline, asked: &Asked, reply: &str) {
        self.add(["asked-doubt", kind_name(asked), sort(outline.doubt)]);
        self.add(["asked-statement", kind_name(asked), sort(outline.statement)]);
        let traits = [
            (asked.about_view, "view"),
            (asked.about_text, "text"),
            (asked.beyond_view, "beyond"),
            (asked.is_negated, "negated"),
            (asked.about_chance || asked.about_looks, "guess"),
        ];
        for (_, name) in traits.into_iter().filter(|(holds, _)| *holds) {
            self.add(["about", name]);
        }
        if is_title(reply) {
            self.add(["title"]);
            self.add(["title", if asked.about_text || asked.kind == Kind::Name { "wanted" } else { "unwanted" }]);
        }
    }

    /// The clauses that do more than describe.
    fn of_remarks(&mut self, parts: &[Part]) {
        for part in parts.iter().filter(|part| part.role != Role::Statement) {
            self.add(["role-relevance", part.role.name(), part.fit.relevance().name()]);
        }
        for part in parts.iter().filter(|part| part.role != Role::Statement || part.uses(Class::Speaker)) {
            part.cues.names().for_each(|cue| self.add(["remark-cue", cue]));
        }
    }

    fn of_key(&mut self, Key { part, slot, .. }: Key) {
        let role = part.role.name();
        self.add(["key-offer", role, part.fit.offer.name()]);
        self.add(["key-relevance", role, part.fit.relevance().name()]);
        self.add(["key-link", role, link_name(part.clause.link)]);
        self.add(["key-fresh", role, bucket(part.fit.fresh, &[(0, "0"), (2, "1-2"), (5, "3-5")])]);
        self.add(["key-sentence", role, bucket(part.clause.sentence, &[(0, "first"), (1, "second"), (4, "3-5")])]);
        part.cues.names().for_each(|cue| self.add(["key-cue", slot, cue]));
    }

    fn of_order(&mut self, first: Key, second: Key) {
        let link = link_name(second.part.clause.link);
        self.add(["order-bearing", first.slot, first.bearing, second.slot, second.bearing]);
        self.add(["order-link", first.slot, link, second.sort]);
    }

    fn of_wording(&mut self, parts: &[Part]) {
        for part in parts {
            part.cues.names().for_each(|cue| self.add(["cue", cue]));
            for word in part.clause.words.split_ascii_whitespace() {
                if let Some(word) = FUNCTION_WORDS.get(word) {
                    self.add(["word", word]);
                }
            }
        }
    }
}

fn guesses(guess: Option<Key>) -> &'static str {
    match guess {
        None => "no-guess",
        Some(Key { sort: LIST, .. }) => LIST,
        Some(_) => "guess",
    }
}

fn sort(key: Option<Key>) -> &'static str {
    key.map_or("none", |key| key.sort)
}

fn bucket(count: usize, limits: &[(usize, &'static str)]) -> &'static str {
    limits.iter().find(|(limit, _)| count <= *limit).map_or("more", |(_, name)| name)
}

fn link_name(link: Link) -> &'static str {
    match link {
        Link::Sentence => "stop",
        Link::Contrast => "but",
        Link::Cause => "because",
        Link::Result => "so",
        Link::Other => "comma",
    }
}

fn kind_name(asked: &Asked) -> &'static str {
    match asked.kind {
        Kind::Count => "count",
        Kind::YesNo => "yes-no",
        Kind::Colour => "colour",
        Kind::Number => "number",
        Kind::Name => "name",
        Kind::Open if asked.is_choice => "choice",
        Kind::Open if asked.about_text => "text",
        Kind::Open if asked.wants_account => "account",
        Kind::Open => "open",
    }
}
