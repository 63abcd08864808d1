//! What keeps a reply out of the data. `brief` gathers what a question's replies are held to, `case` takes one reply
//! apart, and each check is one function of the two, listed in `CHECKS`.

mod agreement;
mod brief;
mod case;
mod form;
mod grounding;
mod origin;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;

use self::agreement::Opposites;
pub use self::brief::{Brief, Subject};
use self::case::Case;
use crate::final_text::has_debris;
use crate::meaning::{Meaning, Term};
use crate::text::trainer_markup;
use crate::{Error, Languages, Pattern, PatternSet, Phrases, ReplyLanguage, Result, Stance, StanceReader, words};

struct Check {
    name: &'static str,
    scope: Scope,
    fails: fn(&Case) -> bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// No set may turn it off, since a trainer cannot read such a row.
    Always,
    AnyLanguage,
    /// It compares the reply's words with the people's.
    English,
}

const fn check(name: &'static str, scope: Scope, fails: fn(&Case) -> bool) -> Check {
    Check { name, scope, fails }
}

/// The first that fails gives the reason.
const CHECKS: [Check; 22] = [
    check("trainer_markup", Scope::Always, |case| trainer_markup(case.reply).is_some()),
    check("garbled", Scope::Always, |case| has_debris(case.reply)),
    check("empty", Scope::Always, |case| case.words().next().is_none()),
    check("too_long", Scope::AnyLanguage, form::too_long),
    check("loops", Scope::AnyLanguage, form::loops),
    check("not_a_reply", Scope::AnyLanguage, form::not_a_reply),
    check("wrong_language", Scope::AnyLanguage, form::wrong_language),
    check("claims_no_image", Scope::AnyLanguage, form::claims_no_image),
    check("refuses_to_help", Scope::AnyLanguage, form::refuses_to_help),
    check("talks_of_prompt", Scope::AnyLanguage, form::talks_of_prompt),
    check("invented_absence", Scope::AnyLanguage, agreement::invented_absence),
    check("no_denial", Scope::AnyLanguage, agreement::no_denial),
    check("doubts", Scope::AnyLanguage, agreement::doubts),
    check("states_guess", Scope::AnyLanguage, agreement::states_guess),
    check("wrong_answer", Scope::AnyLanguage, agreement::wrong_answer),
    check("non_answer_guess", Scope::English, agreement::non_answer_guess),
    check("unsupported_guess", Scope::AnyLanguage, agreement::unsupported_guess),
    check("invented_number", Scope::AnyLanguage, grounding::invented_number),
    check("invented_colour", Scope::English, grounding::invented_colour),
    check("invented_name", Scope::English, grounding::invented_name),
    check("invented_reason", Scope::English, grounding::invented_reason),
    check("invented_detail", Scope::English, grounding::invented_detail),
];
/// The client makes this one, since it takes many replies to see.
const SAME_FOR_ALL: &str = "same_for_all";
/// A set may name this under `off`, and no check has it.
const UNUSED_NAME: &str = "denies_an_answer";

/// A `[checks]` table of `set.toml`.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    max_words: usize,
    off: Vec<String>,
}

impl Default for CheckSettings {
    fn default() -> Self {
        Self { max_words: 60, off: Vec::new() }
    }
}

/// What a prompt set asks of its replies.
pub struct Style {
    /// For every stance but `plain`.
    pub settings: CheckSettings,
    /// For `plain` rows.
    pub plain_settings: CheckSettings,
    /// That of the set's own replies.
    pub language: ReplyLanguage,
    /// Text whose words any reply may use, such as the name that the system message gives the assistant.
    pub own_words: String,
    /// Follows from the stances that the set can word.
    pub strictness: Strictness,
}

/// How closely a reply is held to its stance.
#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    /// The writer is told the stance, and is held to it.
    ToTheStance,
    /// It is not, so any way of declining will do, with any answers that people gave.
    AnyDoubt,
}

/// All the checks of one prompt set.
pub struct Checks {
    reader: Arc<StanceReader>,
    style: Style,
    languages: Languages,
    /// Those that any reply may use.
    free_terms: HashSet<Term>,
    /// What an `absent` reply may say in place of a denial.
    bare_words: Vec<Meaning>,
    opposites: Opposites,
    reasons: PatternSet,
    /// A bit for each `Wording`.
    wordings: PatternSet,
    talks_of_prompt: Pattern,
    non_answers: Pattern,
    offers: Pattern,
    foreign_denials: Option<ForeignDenials>,
}

/// A set in another language has only these two lists to tell a denial by.
struct ForeignDenials {
    absences: Pattern,
    declines: Pattern,
}

/// The lists of `checks.toml` that each clause is tested against.
#[derive(Clone, Copy)]
enum Wording {
    Certainty,
    TalksOfPrompt,
    ClaimsNoImage,
    RefusesToHelp,
    NotThere,
    GrantsIt,
    EndsInYes,
    EndsInNo,
    NotKnowing,
    NoPhotoCould,
    SoftDoubt,
    NothingAtAll,
    NonAnswer,
    Reason,
}

impl Wording {
    const LISTS: [&str; 14] = [
        "certainty",
        "talks_of_prompt",
        "claims_no_image",
        "refuses_to_help",
        "not_there",
        "grants_it",
        "ends_in_yes",
        "ends_in_no",
        "not_knowing",
        "no_photo_could",
        "soft_doubts",
        "nothing_at_all",
        "non_answers",
        "reasons",
    ];
}

impl Checks {
    /// Fails if the style turns off a check that does not exist.
    pub fn new(style: Style, phrases: &Phrases, reader: Arc<StanceReader>) -> Result<Self> {
        let optional = CHECKS.iter().filter(|check| check.scope != Scope::Always).map(|check| check.name);
        let known: Vec<_> = optional.chain([SAME_FOR_ALL]).collect();
        let mut turned_off = style.settings.off.iter().chain(&style.plain_settings.off);
        if let Some(name) = turned_off.find(|name| !known.contains(&name.as_str()) && *name != UNUSED_NAME) {
            return Err(Error::UnknownCheck { name: name.clone(), known });
        }
        let free_words = words::normalise(&format!("{} {}", phrases.list("vague_words").join(" "), style.own_words));
        let foreign_denials = match style.language.is_english() {
            true => None,
            false => {
                Some(ForeignDenials { absences: phrases.pattern("absences")?, declines: phrases.pattern("declines")? })
            }
        };
        Ok(Self {
            foreign_denials,
            languages: Languages::new(phrases),
            free_terms: reader.lexicon.terms(&free_words).into_iter().collect(),
            bare_words: phrases.word_set("bare_words").iter().map(|word| reader.lexicon.meaning(word, &[])).collect(),
            opposites: Opposites::new(phrases, &reader.lexicon),
            reasons: phrases.pattern_for_each("reasons")?,
            wordings: phrases.pattern_set(&Wording::LISTS)?,
            talks_of_prompt: phrases.pattern("talks_of_prompt")?,
            non_answers: phrases.pattern("non_answers")?,
            offers: phrases.pattern("offers")?,
            reader,
            style,
        })
    }

    /// What the replies to one question are held to.
    pub fn brief<'a>(&'a self, subject: Subject<'a>) -> Brief<'a> {
        Brief::new(self, subject)
    }

    /// Whether the check `same_for_all` is on. It spans rows, so the client makes it.
    pub fn forbids_one_reply_for_all(&self) -> bool {
        self.style.settings.off.iter().chain(&self.style.plain_settings.off).all(|off| off != SAME_FOR_ALL)
    }

    fn settings(&self, stance: Stance) -> &CheckSettings {
        if stance == Stance::Plain { &self.style.plain_settings } else { &self.style.settings }
    }
}

impl Brief<'_> {
    /// Whether a reply declines, denies, hedges or answers as it should, whatever it names.
    pub fn takes_its_stance(&self, reply: &str) -> bool {
        let case = Case::new(self, reply, reply);
        let faults = [agreement::invented_absence, agreement::no_denial, agreement::doubts, agreement::states_guess];
        !faults.iter().any(|fails| fails(&case))
    }

    /// The name of the check that a reply fails, if any.
    pub fn fault(&self, reply: &str) -> Option<&'static str> {
        let reply = words::without_echo(reply, self.subject.question);
        let quoted = self.with_quotations_joined(&reply);
        let own_words = without_dotted_initials(&quoted);
        let (case, off) = (Case::new(self, &reply, &own_words), &self.checks.settings(self.stance()).off);
        let applies = |check: &&Check| {
            (check.scope != Scope::English || self.is_english()) && off.iter().all(|name| name != check.name)
        };
        CHECKS.iter().filter(applies).find(|check| (check.fails)(&case)).map(|check| check.name)
    }
}

/// The stops of "U.S." and "p.m." end no sentence.
fn without_dotted_initials(text: &str) -> Cow<'_, str> {
    let is_dotted = |word: &str| matches!(word.as_bytes(), [a, b'.', b, b'.', ..] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
    if !text.split(' ').any(is_dotted) {
        return text.into();
    }
    let words = text.split(' ').map(|word| if is_dotted(word) { word.replace('.', "") } else { word.into() });
    words.collect::<Vec<_>>().join(" ").into()
}
