//! What keeps a reply out of the data. `brief` gathers what a question's replies are held to, `case` takes one reply
//! apart, and each check is one function of the two, listed in `CHECKS`.

mod agreement;
mod brief;
mod case;
mod form;
mod grounding;
mod opposites;
mod origin;
mod rulebook;
mod style;

use std::borrow::Cow;
use std::sync::Arc;

pub use self::brief::{Brief, Subject};
use self::case::Case;
use self::rulebook::Rulebook;
pub use self::style::{CheckSettings, Strictness, Style};
use crate::final_text::has_debris;
use crate::text::trainer_markup;
use crate::{Error, Phrases, Result, StanceReader, words};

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

/// All the checks of one prompt set.
pub struct Checks(Rulebook);

impl Checks {
    /// Fails if the style turns off a check that does not exist.
    pub fn new(style: Style, phrases: &Phrases, reader: Arc<StanceReader>) -> Result<Self> {
        let optional = CHECKS.iter().filter(|check| check.scope != Scope::Always).map(|check| check.name);
        let known: Vec<_> = optional.chain([SAME_FOR_ALL]).collect();
        if let Some(name) = style.turned_off().find(|name| !known.contains(name) && *name != UNUSED_NAME) {
            return Err(Error::UnknownCheck { name: name.into(), known });
        }
        Rulebook::new(style, phrases, reader).map(Self)
    }

    /// What the replies to one question are held to.
    pub fn brief<'a>(&'a self, subject: Subject<'a>) -> Brief<'a> {
        Brief::new(&self.0, subject)
    }

    /// Whether the check `same_for_all` is on. It spans rows, so the client makes it.
    pub fn forbids_one_reply_for_all(&self) -> bool {
        self.0.style.turned_off().all(|name| name != SAME_FOR_ALL)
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
        let (case, off) = (Case::new(self, &reply, &own_words), &self.rules.style.settings_for(self.stance()).off);
        let applies = |check: &&Check| {
            (check.scope != Scope::English || self.is_english()) && off.iter().all(|name| name != check.name)
        };
        CHECKS.iter().filter(applies).find(|check| (check.fails)(&case)).map(|check| check.name)
    }
}

/// The stops of "U.S." and "p.m." end no sentence.
fn without_dotted_initials(text: &str) -> Cow<'_, str> {
    let is_dotted = |word: &str| matches!(word.as_bytes(), [a, b'.', b, b'.', ..] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic());
    if !text.split_ascii_whitespace().any(is_dotted) {
        return text.into();
    }
    let words = text.split(' ').map(|word| if is_dotted(word) { word.replace('.', "") } else { word.into() });
    words.collect::<Vec<_>>().join(" ").into()
}
