//! What a question and its answers say is in their photo. Twins are made from this, with no look at the photo.

mod names;
mod scenes;

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::Deserialize;

use self::names::{Entry, NamedThing, Names, normalised};
use self::scenes::Atlas;
pub use self::scenes::{Distance, Habitat, SceneKinds};
use crate::lists::{Matcher, lists};
use crate::{Answers, Error, Pattern, Phrases, Result, words};

/// Stands for the thing in the patterns of `twins.toml`.
const PLACEHOLDER: &str = "xxx";
/// Each thing that a question names costs a pass over it, and no twin is wanted of a longer one.
const LONGEST_QUESTION: usize = 500;

/// By names with commas between them: the scenes in which they are seen, their own first.
pub type Whereabouts = BTreeMap<String, Vec<String>>;

/// `[twins]` in the config.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TwinSettings {
    /// With none, the built-in scenes, things and clues are added.
    pub scenes: SceneKinds,
    /// What a twin may ask about.
    pub things: Whereabouts,
    /// What only tells of a photo's scene.
    pub clues: Whereabouts,
    /// If it has any, twins ask about these things alone.
    pub only: Vec<String>,
    /// Things that no twin asks about.
    pub leave_out: Vec<String>,
    /// The share of near twins to aim for.
    pub near_share: Option<f64>,
}

lists! {
    /// How a question speaks of a thing.
    enum Presumption {
        TakesForGranted = "takes_for_granted",
        EndsItsName = "ends_its_name",
        NotTakenForGranted = "not_taken_for_granted",
        AnswerableWithoutIt = "answerable_without_it",
    }
}

/// Finds the listed things in questions and answers.
pub struct Things {
    names: Names,
    patterns: Matcher<Presumption>,
}

/// What one question and its answers say of their photo.
#[derive(Default)]
pub struct Sighting {
    /// Of all that they name, even to deny it.
    pub named: Habitat,
    /// Whether something that they name is surely there.
    pub is_sure: bool,
    /// The thing without which the question has no answer.
    pub premise: Option<Premise>,
}

/// A thing that a question takes for granted.
pub struct Premise {
    /// In the question's own words.
    pub thing: CompactString,
    /// Where it may be seen.
    pub habitat: Habitat,
}

#[derive(Clone, Copy, PartialEq)]
enum Reliance {
    MerelyNamed,
    TakenForGranted,
    Premise,
}

impl Things {
    /// Fails if a thing names an unknown scene, or a filter an unknown thing.
    pub fn new(settings: &TwinSettings, phrases: &Phrases) -> Result<Self> {
        let atlas = Atlas::new(&settings.scenes)?;
        let each_name =
            |key: &String| key.split(',').map(normalised).filter(|name| !name.is_empty()).collect::<Vec<_>>();
        let things: Vec<_> = settings.things.keys().flat_map(each_name).collect();
        let [only, leave_out] =
            [&settings.only, &settings.leave_out].map(|list| Vec::from_iter(list.iter().flat_map(each_name)));
        if let Some(unknown) = only.iter().chain(&leave_out).find(|name| !things.contains(name)) {
            return Err(Error::Things(format!(
                "{unknown:?} is not under [twins.things]; spell it as it is there, or add it"
            )));
        }
        if things.is_empty() {
            return Err(Error::Things("there are scenes and no things; list them under [twins.things]".into()));
        }
        let mut names = Names::default();
        for (list, are_things) in [(&settings.things, true), (&settings.clues, false)] {
            for (key, places) in list {
                let habitat = atlas.habitat(key, places)?;
                for name in each_name(key) {
                    let is_wanted = (only.is_empty() || only.contains(&name)) && !leave_out.contains(&name);
                    names.add(Entry { name, habitat, may_be_twinned: are_things && is_wanted });
                }
            }
        }
        Ok(Self { names, patterns: Matcher::new(phrases)? })
    }

    /// A photo's sightings add up to all that is known of it.
    pub fn sighting(&self, question: &str, answers: &Answers) -> Sighting {
        let mut sighting = Sighting::default();
        let asked = words::normalise(&question.replace(['-', '/'], " "));
        let mentions: Vec<_> = self.names.mentions(&asked).collect();
        for (at, mention) in mentions.iter().enumerate() {
            sighting.named |= mention.entry.habitat.unconfirmed();
            // A reply would deny the first thing that is taken for granted, so only that can be the premise.
            if sighting.is_sure || asked.len() > LONGEST_QUESTION {
                continue;
            }
            let reliance = self.reliance(&asked, mention, mentions.get(at + 1));
            if reliance != Reliance::MerelyNamed {
                sighting.confirm(mention.entry.habitat);
            }
            if reliance == Reliance::Premise && mention.entry.may_be_twinned {
                sighting.premise =
                    Some(Premise { thing: asked[mention.span.clone()].into(), habitat: mention.entry.habitat });
            }
        }
        self.add_answers(answers, &mut sighting);
        sighting
    }

    fn reliance(&self, asked: &str, mention: &NamedThing, next: Option<&NamedThing>) -> Reliance {
        // "The dog bed", and not "the dog eating".
        if next.is_some_and(|next| next.span.start == mention.span.end + 1 && !next.entry.name.ends_with("ing")) {
            return Reliance::MerelyNamed;
        }
        let (before, after) = (&asked[..mention.span.start], &asked[mention.span.end..]);
        let gap = if after.starts_with(' ') { "" } else { " " };
        let found = self.patterns.matches(&[before, PLACEHOLDER, gap, after].concat());
        if !found.is_superset(Presumption::TakesForGranted | Presumption::EndsItsName)
            || found.contains(Presumption::NotTakenForGranted)
        {
            Reliance::MerelyNamed
        } else if found.contains(Presumption::AnswerableWithoutIt) {
            Reliance::TakenForGranted
        } else {
            Reliance::Premise
        }
    }

    /// A thing is surely there if it is the whole answer of most people.
    fn add_answers(&self, answers: &Answers, sighting: &mut Sighting) {
        let (mut previous, mut whole_name, mut text) = ("", None, String::new());
        let (mut agreed, mut naming, mut total) = (Habitat::default(), 0, 0);
        for answer in answers.iter() {
            if answer != std::mem::replace(&mut previous, answer) {
                text.clear();
                text.extend(answer.chars().flat_map(char::to_lowercase).map(as_in_a_name));
                whole_name = None;
                for mention in self.names.mentions(&text) {
                    sighting.named |= mention.entry.habitat.unconfirmed();
                    whole_name = (mention.span.len() == text.trim().len()).then_some(mention.entry.habitat);
                }
            }
            if let Some(habitat) = whole_name {
                agreed |= habitat;
                naming += 1;
            }
            total += 1;
        }
        if naming * 2 > total {
            sighting.confirm(agreed);
        }
    }
}

/// Tells whether a reply says that a given thing is not there. The verdict, which is not told the thing, misses some.
pub struct Denials(Pattern);

impl Denials {
    /// Fails if the list `denies_it` cannot be compiled.
    pub fn new(phrases: &Phrases) -> Result<Self> {
        Ok(Self(phrases.pattern("denies_it")?))
    }

    /// The thing must be named in the same words.
    pub fn denies(&self, reply: &str, thing: &str) -> bool {
        let masked = words::normalise(reply).replace(&words::normalise(thing), &format!(" {PLACEHOLDER} "));
        self.0.is_match(masked.as_bytes())
    }
}

impl Sighting {
    fn confirm(&mut self, habitat: Habitat) {
        self.named |= habitat;
        self.is_sure = true;
    }
}

fn as_in_a_name(letter: char) -> char {
    if letter.is_alphanumeric() || letter == '\'' { letter } else { ' ' }
}
