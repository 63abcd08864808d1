//! A question's human answers, counted as they are spelled, with those that voice doubt marked.

use std::cell::LazyCell;
use std::ops::Deref;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use compact_str::{CompactString, ToCompactString};
use serde::{Deserialize, Serialize};

use super::asked::QuestionReader;
use super::{Asked, Kind, Phrases, words};
use crate::{Answers, Error, Judge, Result};

/// The paper's kinds of question that people could not answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// Nobody could tell from the image.
    Unanswerable,
    /// It presumes something that is not there.
    FalseQuestion,
    /// The person did not know.
    DontKnow,
    /// The image is blurred or ambiguous.
    NotSure,
}

impl Category {
    /// In the paper's order.
    pub const ALL: [Self; 4] = [Self::Unanswerable, Self::FalseQuestion, Self::DontKnow, Self::NotSure];

    /// As files and summaries spell it.
    pub fn name(self) -> &'static str {
        ["unanswerable", "false_question", "dont_know", "not_sure"][self as usize]
    }
}

/// A set of categories, since a question may be in several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Categories(u8);

impl Categories {
    /// Whether it is one of them.
    pub fn contains(self, category: Category) -> bool {
        self.0 & 1 << category as u8 != 0
    }

    /// Whether the question is in no category.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// In the order of `Category::ALL`.
    pub fn iter(self) -> impl Iterator<Item = Category> {
        Category::ALL.into_iter().filter(move |&category| self.contains(category))
    }
}

impl FromIterator<Category> for Categories {
    fn from_iter<I: IntoIterator<Item = Category>>(categories: I) -> Self {
        Self(categories.into_iter().fold(0, |bits, category| bits | 1 << category as u8))
    }
}

/// What the votes say as they are spelled, with no pooling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// Doubt outweighs every answer.
    CannotTell,
    /// Neither of the others.
    Disputed,
    /// Nobody doubts, and most agree.
    Clear,
}

/// `[votes]` in the config.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// This many doubt votes make `cannot_tell`, unless an answer has more.
    pub min_doubt: u32,
    /// Fewer doubt votes do too, if no answer has more votes than this.
    pub max_scattered: u32,
    /// The share that must agree for `clear`.
    pub clear_share: f64,
    /// The share that must agree, in whatever words, for the stance `plain`.
    pub plain_share: f64,
    /// And for `likely`.
    pub likely_share: f64,
    /// The share that must say that the thing is not there, for `absent`.
    pub absent_share: f64,
    /// The most that any answer may have beside `absent` or `scattered`.
    pub scattered_share: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            min_doubt: 2,
            max_scattered: 2,
            clear_share: 0.6,
            plain_share: 0.8,
            likely_share: 0.5,
            absent_share: 0.5,
            scattered_share: 0.3,
        }
    }
}

/// The votes for one answer.
#[derive(Clone, Debug)]
pub struct Tally {
    /// In lower case.
    pub answer: CompactString,
    /// How many people gave it.
    pub count: u32,
    /// Set when this is a doubt vote.
    pub doubt: Option<Category>,
}

/// A question's answers, counted.
#[derive(Clone, Debug)]
pub struct Votes {
    /// Most votes first, and ties by text.
    pub tally: Vec<Tally>,
    /// How many people answered.
    pub total: u32,
    /// How many of them voiced doubt.
    pub doubt: u32,
    /// What the counts amount to.
    pub evidence: Evidence,
}

impl Votes {
    /// The answers that are not doubt votes, most votes first.
    pub fn concrete(&self) -> impl Iterator<Item = &Tally> {
        self.tally.iter().filter(|tally| tally.doubt.is_none())
    }

    /// As in `dog (9), i don't know (1)`.
    pub fn list(&self) -> String {
        let mut list = String::with_capacity(self.tally.len() * 20);
        for Tally { answer, count, .. } in &self.tally {
            list.extend([if list.is_empty() { "" } else { ", " }, answer, " (", &count.to_compact_string(), ")"]);
        }
        list
    }

    /// The category of each answer that voices doubt.
    pub fn doubt_categories(&self) -> impl Iterator<Item = Category> {
        self.tally.iter().filter_map(|tally| tally.doubt)
    }
}

struct Finder {
    automaton: AhoCorasick,
    categories: Vec<Category>,
}

impl Finder {
    fn new(phrases: &Phrases, prefix: &str, spellings: fn(&str) -> Vec<String>) -> Result<Self> {
        let listed = Category::ALL.into_iter().flat_map(|category| {
            let list = phrases.list(&format!("{prefix}_{}", category.name()));
            list.iter().flat_map(|phrase| spellings(&phrase.to_lowercase())).map(move |phrase| (phrase, category))
        });
        let (patterns, categories): (Vec<_>, Vec<_>) = listed.unzip();
        let mut builder = AhoCorasick::builder();
        let automaton = builder
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::DFA))
            .prefilter(false)
            .build(patterns)
            .map_err(|error| Error::TooLarge(error.to_string()))?;
        Ok(Self { automaton, categories })
    }
}

/// Counts answers, and tells which of them voice doubt.
pub struct VoteReader {
    keywords: Finder,
    doubts: Finder,
    denials: Vec<String>,
    zero: Vec<String>,
    notices: Vec<String>,
    questions: Arc<QuestionReader>,
    thresholds: Thresholds,
}

impl VoteReader {
    /// It reads questions as the judge does, and with the same patterns.
    pub fn new(phrases: &Phrases, thresholds: Thresholds, judge: &Judge) -> Result<Self> {
        Ok(Self {
            keywords: Finder::new(phrases, "keywords", |phrase| vec![phrase.into()])?,
            doubts: Finder::new(phrases, "doubt", |phrase| vec![phrase.into(), phrase.replace('\'', "")])?,
            denials: phrases.list("denials").iter().map(|denial| format!("{denial} ")).collect(),
            zero: phrases.list("zero").to_vec(),
            notices: phrases.list("notices").to_vec(),
            questions: judge.questions.clone(),
            thresholds,
        })
    }

    /// Reads a question.
    pub fn asked(&self, question: &str) -> Asked {
        self.questions.read(question)
    }

    /// The paper's rule: every category with a keyword anywhere in an answer.
    pub fn keyword_categories(&self, answers: &Answers) -> Categories {
        let found = self.keywords.automaton.find_overlapping_iter(answers.joined());
        found.map(|found| self.keywords.categories[found.pattern()]).collect()
    }

    /// The question matters: "none" is doubt about a colour, and an answer to a count.
    pub fn read(&self, question: &str, answers: &Answers) -> Votes {
        // Most questions draw no doubt, and need not be analysed.
        self.read_asked(question, answers, &LazyCell::new(|| self.asked(question)))
    }

    pub(crate) fn read_asked(&self, question: &str, answers: &Answers, asked: &impl Deref<Target = Asked>) -> Votes {
        let mut sorted: Vec<&str> = answers.iter().filter(|answer| !answer.is_empty()).collect();
        sorted.sort_unstable();
        let mut tally: Vec<Tally> = Vec::with_capacity(sorted.len());
        for same in sorted.chunk_by(|a, b| a == b) {
            let mut answer = spelling(same[0]);
            let mut doubt = self.doubt(&answer, question, asked).filter(|_| !is_a_title(same[0], asked));
            if doubt.is_some() && self.zero.iter().any(|zero| answer.starts_with(zero)) && asked.kind == Kind::Count {
                (answer, doubt) = ("0".into(), None);
            }
            tally.push(Tally { answer, count: same.len() as u32, doubt });
        }
        tally.sort_unstable_by(|a, b| a.answer.cmp(&b.answer));
        tally.dedup_by(|later, kept| {
            later.answer == kept.answer && {
                kept.count += later.count;
                true
            }
        });
        tally.sort_by_key(|tally| std::cmp::Reverse(tally.count));

        let total = sorted.len() as u32;
        let doubt = tally.iter().filter(|tally| tally.doubt.is_some()).map(|tally| tally.count).sum();
        let top = tally.iter().find(|tally| tally.doubt.is_none()).map_or(0, |tally| tally.count);
        let Thresholds { min_doubt, max_scattered, clear_share, .. } = self.thresholds;
        let evidence = match doubt {
            0 if total > 0 && f64::from(top) / f64::from(total) >= clear_share => Evidence::Clear,
            0 => Evidence::Disputed,
            _ if top <= if doubt >= min_doubt { doubt } else { max_scattered } => Evidence::CannotTell,
            _ => Evidence::Disputed,
        };
        Votes { tally, total, doubt, evidence }
    }

    fn doubt(&self, answer: &str, question: &str, asked: &impl Deref<Target = Asked>) -> Option<Category> {
        if answer.bytes().all(|byte| byte == b'?') {
            return Some(Category::DontKnow);
        }
        let mut found = self.doubts.automaton.find_overlapping_iter(answer);
        let whole = found.find(|found| {
            !answer[..found.start()].ends_with(char::is_alphanumeric)
                && !answer[found.end()..].starts_with(char::is_alphanumeric)
        });
        if let Some(found) = whole {
            // "Blurry" answers "Is it blurry or sharp?"
            let category = self.doubts.categories[found.pattern()];
            let is_offered = category == Category::NotSure && question.to_lowercase().contains(&answer[found.range()]);
            // A name cannot depend on anything, so there "Depends" is what the label says.
            let is_a_name = answer == "depends" && asked.kind == Kind::Name;
            return (!is_offered && !is_a_name).then_some(category);
        }
        let thing = words::normalise(self.denials.iter().find_map(|denial| answer.strip_prefix(denial))?);
        let is_premise = !matches!(asked.kind, Kind::Count | Kind::YesNo)
            && !self.notices.iter().any(|notice| answer.starts_with(notice))
            && self.questions.content(&thing).next().is_some_and(|word| asked.mentions(word));
        is_premise.then_some(Category::FalseQuestion)
    }
}

/// "The Unknown Soldier", to a question that asks for a name.
fn is_a_title(answer: &str, asked: &impl Deref<Target = Asked>) -> bool {
    let has_article = crate::text::after_label(answer, &["the ", "a ", "an "]).is_some();
    has_article && !answer.contains(" is ") && (asked.kind == Kind::Name || asked.about_text)
}

/// "Dog.", "dog" and "DOG" are one answer. "a.m." keeps its stops.
fn spelling(answer: &str) -> CompactString {
    let answer = answer
        .strip_suffix('.')
        .filter(|rest| !rest.is_empty() && !rest.contains('.'))
        .unwrap_or(crate::text::whole_number(answer));
    let is_lower = answer.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
    if is_lower { answer.into() } else { CompactString::from_str_to_lowercase(answer) }
}
