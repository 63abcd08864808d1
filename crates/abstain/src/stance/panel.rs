//! A question's votes, sorted by what they say and pooled by what they mean.

use std::cell::OnceCell;

use compact_str::CompactString;
use enumset::EnumSet;

use super::reader::{QuestionTrait, StanceReader};
use super::{Basis, Guidance, Stance};
use crate::meaning::{Meaning, Relation, Term};
use crate::{Answers, Asked, Category, Kind, Polarity, Tally, Votes};

/// Pooling compares every answer with every other, so only the commonest take part. The rest count against them.
const MOST_POOLED: usize = 50;
/// A spelling that several people share is a slip only if another has this many times its votes.
const SLIP_RARITY: u32 = 3;
const MOST_OPTIONS: usize = 3;
/// An option needs this share of the votes, and more than one.
const OPTION_SHARE: f64 = 0.2;

/// The people who answered one question.
pub struct Panel<'a> {
    pub(super) reader: &'a StanceReader,
    /// The question.
    pub asked: Asked,
    traits: OnceCell<EnumSet<QuestionTrait>>,
    pub(crate) question_terms: Vec<Term>,
    /// Their answers as they are spelled, before pooling.
    pub votes: Votes,
    pub(super) counts: Counts,
    pub(crate) answers: Vec<Answer>,
    pools: OnceCell<Vec<Pool>>,
}

#[derive(Default)]
pub(super) struct Counts {
    pub ignored: u32,
    pub absent: u32,
    /// Doubt of any other kind.
    pub doubt: u32,
    /// A bare yes or no where more was asked for.
    pub stray: u32,
}

pub(crate) struct Answer {
    pub text: CompactString,
    pub count: u32,
    pub meaning: Meaning,
}

/// The answers that back one answer. They are positions in `Panel::answers`.
pub(super) struct Pool {
    pub lead: usize,
    pub members: Vec<usize>,
    /// The votes that say just what the lead does.
    pub same: u32,
    /// With those that say more, or a part of it.
    pub support: u32,
}

impl StanceReader {
    /// The panel then gives the decision and the guidance.
    pub fn weigh<'a>(&'a self, question: &str, answers: &Answers) -> Panel<'a> {
        Panel::new(self, question, answers)
    }
}

impl<'a> Panel<'a> {
    fn new(reader: &'a StanceReader, question: &str, answers: &Answers) -> Self {
        let asked = reader.votes.asked(question);
        let mut panel = Self {
            reader,
            traits: OnceCell::new(),
            question_terms: reader.lexicon.terms(&asked.words),
            votes: reader.votes.read_asked(question, answers, &&asked),
            asked,
            counts: Counts::default(),
            answers: Vec::new(),
            pools: OnceCell::new(),
        };
        panel.sort_votes();
        panel
    }

    pub(super) fn is_about(&self, topic: QuestionTrait) -> bool {
        self.traits.get_or_init(|| self.reader.traits.matches(self.asked.core())).contains(topic)
    }

    /// The best supported first. Each answer is in one.
    pub(super) fn pools(&self) -> &[Pool] {
        self.pools.get_or_init(|| pools(&self.answers))
    }

    fn sort_votes(&mut self) {
        let (reader, kind) = (self.reader, self.asked.kind);
        let has_yes_or_no = self.votes.tally.iter().any(|tally| Polarity::of_word(&tally.answer).is_some());
        let wants_more = has_yes_or_no
            && self.is_about(if kind == Kind::YesNo {
                QuestionTrait::AsksIndirectly
            } else {
                QuestionTrait::AsksForMore
            });
        for tally @ Tally { answer, count, doubt } in &self.votes.tally {
            let counts = &mut self.counts;
            let counter = if reader.ignored_answers.contains(answer.as_str()) {
                &mut counts.ignored
            } else if reader.says_absent(tally, &self.asked) {
                &mut counts.absent
            } else if doubt.is_some() || reader.vague_doubts.contains(answer.as_str()) {
                &mut counts.doubt
            } else if wants_more && Polarity::of_word(answer).is_some() {
                &mut counts.stray
            } else {
                if self.answers.len() < MOST_POOLED {
                    let meaning = reader.lexicon.meaning(answer, &self.question_terms);
                    self.answers.push(Answer { text: answer.clone(), count: *count, meaning });
                }
                continue;
            };
            *counter += count;
        }
    }

    pub(super) fn share(&self, votes: u32) -> f64 {
        f64::from(votes) / f64::from(self.votes.total.max(1))
    }

    /// The answer with most support, in its commonest spelling.
    pub fn leading(&self) -> Option<&str> {
        self.pools().first().map(|pool| self.answers[pool.lead].text.as_str())
    }

    /// Whether one answer has more backing than any other.
    fn has_a_leader(&self) -> bool {
        match self.pools() {
            [] => false,
            [_] => true,
            [first, second, ..] => first.support > second.support,
        }
    }

    /// Whether someone said that it is not there, and is not a lone voice against many who saw it.
    pub(crate) fn may_be_absent(&self) -> bool {
        let seen = self.pools().iter().map(|pool| pool.support).filter(|&support| support > 1).sum();
        self.counts.absent > 1 || self.counts.absent == 1 && self.share(seen) <= self.reader.thresholds.scattered_share
    }

    /// The commonest way in which people said that it is not there.
    pub fn denial(&self) -> Option<&str> {
        let denies = |tally: &&Tally| self.reader.says_absent(tally, &self.asked);
        self.votes.tally.iter().find(denies).map(|tally| tally.answer.as_str())
    }

    /// What people said is missing, where the question names it too: the "hat" of "no hat".
    pub fn missing_thing(&self) -> Option<&str> {
        let denials = self.votes.tally.iter().filter(|tally| tally.doubt == Some(Category::FalseQuestion));
        let mut things = denials.filter_map(|tally| Some(tally.answer.split_once("no ")?.1));
        things.find(|thing| {
            thing.split(' ').all(|word| !self.reader.lexicon.is_stop_word(word) && self.asked.mentions(word))
        })
    }

    /// What the writer needs in order to take this stance.
    pub fn guidance(&self, stance: Stance, basis: Basis) -> Guidance {
        // A reviewer who has a tied question answered must say with what.
        let is_withheld =
            stance == Stance::Unsure || basis == Basis::Review && stance.gives_answer() && !self.has_a_leader();
        let leading = self.leading().filter(|_| !is_withheld).unwrap_or_default().into();
        let names_options = stance == Stance::Scattered && basis == Basis::Votes;
        let options = if names_options { self.options() } else { Box::default() };
        Guidance { stance, basis, leading, options, missing: CompactString::default() }
    }

    /// The answers that one person gave, and that are like no one else's.
    pub fn lone_guesses(&self) -> impl Iterator<Item = &str> {
        let lone = self.pools().iter().filter(|pool| pool.support == 1).map(|pool| &self.answers[pool.lead]);
        let is_apart = |guess: &&Answer| {
            let shares_a_word =
                |other: &&Answer| guess.meaning.terms.iter().any(|term| term.is_among(&other.meaning.terms));
            !guess.meaning.is_negated && self.answers.iter().filter(shares_a_word).count() == 1
        };
        lone.filter(is_apart).map(|guess| guess.text.as_str())
    }

    fn options(&self) -> Box<[CompactString]> {
        // "It could be yes or no" says nothing, and nor does the question's own choice.
        if self.asked.kind == Kind::YesNo || self.asked.is_choice {
            return Box::default();
        }
        let shared = self.pools().iter().filter(|pool| pool.same > 1 && self.share(pool.support) >= OPTION_SHARE);
        let answers = shared
            .map(|pool| &self.answers[pool.lead])
            .filter(|answer| !answer.meaning.is_in_question && Polarity::of_word(&answer.text).is_none());
        let options: Box<[_]> = answers.map(|answer| answer.text.clone()).take(MOST_OPTIONS).collect();
        if options.len() > 1 { options } else { Box::default() }
    }

    /// The most votes that have any one word in common. Long answers may agree in little else.
    pub(super) fn overlap(&self) -> u32 {
        let having = |term| self.answers.iter().filter(move |answer| answer.meaning.terms.contains(term));
        let terms = self.answers.iter().flat_map(|answer| &answer.meaning.terms);
        terms.map(|term| having(term).map(|answer| answer.count).sum()).max().unwrap_or(0)
    }
}

fn pools(answers: &[Answer]) -> Vec<Pool> {
    let relation = |other: &Answer, lead: &Answer| match other.count == 1 || other.count * SLIP_RARITY <= lead.count {
        true => other.meaning.relation_despite_slips(&lead.meaning),
        false => other.meaning.relation_to(&lead.meaning),
    };
    let relations = |lead: &Answer| answers.iter().map(|other| relation(other, lead)).collect();
    let relations: Vec<Vec<_>> = answers.iter().map(relations).collect();
    let mut left: Vec<_> = (0..answers.len()).collect();
    let mut pools = Vec::new();
    // Of equals the last is taken, and so the commonest answer is put last.
    while let Some(best) = (left.iter().rev())
        .map(|&lead| pool_around(lead, &left, answers, &relations[lead]))
        .max_by_key(|pool| pool.support + pool.same)
    {
        left.retain(|at| !best.members.contains(at));
        pools.push(best);
    }
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.support));
    pools
}

fn pool_around(lead: usize, left: &[usize], answers: &[Answer], to_lead: &[Relation]) -> Pool {
    let same = left.iter().filter(|&&at| to_lead[at] == Relation::Same).map(|&at| answers[at].count).sum();
    let backs_it = |&at: &usize| match to_lead[at] {
        Relation::Same | Relation::Narrower => true,
        // Or one person's "knife, fork and spoon" would gather the votes for each.
        Relation::Broader => same > 1 && same >= answers[at].count,
        Relation::Unrelated => false,
    };
    let members: Vec<_> = left.iter().copied().filter(backs_it).collect();
    let commonest_spelling = left.iter().copied().find(|&at| to_lead[at] == Relation::Same).unwrap_or(lead);
    Pool { lead: commonest_spelling, support: members.iter().map(|&at| answers[at].count).sum(), members, same }
}
