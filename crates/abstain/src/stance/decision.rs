//! From pooled votes and a data set's label to a stance. Every threshold is a share, so any size of panel works.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::reader::QuestionTrait;
use super::{Basis, Panel, Stance};
use crate::{Kind, Thresholds, Verdict, words};

/// Up to this share of the votes may say something else without casting doubt on a stance.
const NOISE: f64 = 0.2;
/// So many spellings of one answer.
const MANY_WAYS: usize = 3;
const HALF: f64 = 0.5;
/// A `likely` answer has this many times the votes of the next, and a sure one more.
const LEAD: f64 = 1.5;
const SURE_LEAD: f64 = 2.0;
/// A pool of which less than this share says just the same thing is held together by a word alone.
const COHERENT: f64 = 1.0 / 3.0;

/// A stance, where it came from, and whether it is sure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The best there is, even when it is not sure.
    pub stance: Stance,
    /// The votes, or the data set's label.
    pub basis: Basis,
    /// `None` if it is sure.
    pub uncertainty: Option<Uncertainty>,
}

/// Why a stance is not sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Uncertainty {
    /// An answer has too much support to decline, and too little to give.
    MixedVotes,
    /// Some say that the thing is not there, and others do not.
    MaybeAbsent,
    /// People agree on what a photo seldom shows, so they may all be guessing.
    MaybeUnknowable,
    /// The data set calls it answerable, and the votes give no answer to teach.
    AnswerableWithoutAnswer,
}

/// Of all the votes.
#[derive(Clone, Copy)]
struct Shares {
    /// For the leading answer.
    agreed: f64,
    absent: f64,
    doubt: f64,
    /// How many times the votes of the next answer the leading one has.
    lead: f64,
}

impl Decision {
    /// Whether people agree on an answer that can be taught.
    pub fn is_surely_plain(self) -> bool {
        self.stance == Stance::Plain && self.uncertainty.is_none()
    }

    fn sure(stance: Stance) -> Self {
        Self { stance, basis: Basis::Votes, uncertainty: None }
    }

    fn guess(stance: Stance, why: Uncertainty) -> Self {
        Self { uncertainty: Some(why), ..Self::sure(stance) }
    }

    fn unless(self, applies: bool, why: Uncertainty) -> Self {
        Self { uncertainty: self.uncertainty.or(applies.then_some(why)), ..self }
    }
}

impl Panel<'_> {
    /// Whether anyone voiced doubt, or most say that the thing is not there.
    pub fn is_doubted(&self) -> bool {
        self.votes.doubt > 0 || self.share(self.counts.absent) >= self.reader.thresholds.absent_share
    }

    /// `answerable` is the data set's own label, if it has one.
    pub fn decide(&self, answerable: Option<bool>) -> Decision {
        match answerable {
            None => self.by_votes_and_question(),
            Some(false) => Decision { basis: Basis::Label, ..Decision::sure(self.way_to_decline()) },
            Some(true) => {
                let decision = if self.is_about(QuestionTrait::PrivateFact) {
                    self.by_votes_and_question()
                } else {
                    self.by_votes()
                };
                decision.unless(!decision.stance.gives_answer(), Uncertainty::AnswerableWithoutAnswer)
            }
        }
    }

    /// The best of the stances that give no answer.
    pub fn way_to_decline(&self) -> Stance {
        let decision = self.by_votes_and_question();
        match decision.stance {
            Stance::Absent if decision.uncertainty.is_none() => Stance::Absent,
            Stance::Unknowable => Stance::Unknowable,
            _ => Stance::Scattered,
        }
    }

    fn by_votes_and_question(&self) -> Decision {
        let by_votes = self.by_votes();
        let unknowable =
            Decision::sure(Stance::Unknowable).unless(self.share(self.counts.absent) > NOISE, Uncertainty::MaybeAbsent);
        let is_stock_guess = || {
            let leading = words::normalise(self.leading().unwrap_or_default());
            self.reader.stock_guesses.is_match(leading.as_bytes())
        };
        match by_votes.stance {
            Stance::Absent => by_votes,
            _ if self.is_about(QuestionTrait::BeyondImage) || self.is_about(QuestionTrait::PrivateFact) => unknowable,
            Stance::Scattered
                if self.is_about(QuestionTrait::SeldomShown) || self.is_about(QuestionTrait::ShownInWriting) =>
            {
                // Where most people gave up, a better photo of a price or a date might do. It would not for a stranger's name.
                let is_illegible = self.share(self.counts.doubt) >= HALF && self.asked.kind != Kind::Name;
                Decision { stance: if is_illegible { Stance::Scattered } else { Stance::Unknowable }, ..by_votes }
            }
            Stance::Likely
                if self.is_about(QuestionTrait::ShownInWriting)
                    && self.shares().agreed < self.reader.thresholds.likely_share =>
            {
                Decision { stance: Stance::Unknowable, ..by_votes }
            }
            _ if self.is_about(QuestionTrait::ShownInWriting) && is_stock_guess() => unknowable,
            _ => by_votes.unless(self.is_about(QuestionTrait::SeldomShown), Uncertainty::MaybeUnknowable),
        }
    }

    fn by_votes(&self) -> Decision {
        let Thresholds { plain_share, likely_share, absent_share, scattered_share, .. } = self.reader.thresholds;
        let shares @ Shares { agreed, absent, doubt, lead } = self.shares();
        let leads = lead >= LEAD && agreed > doubt;
        let decision = if absent >= absent_share && absent > agreed {
            let is_mixed = agreed > scattered_share || self.is_about(QuestionTrait::NoneIsAnAnswer);
            Decision::sure(Stance::Absent).unless(is_mixed, Uncertainty::MaybeAbsent)
        } else if agreed >= plain_share {
            self.answering(Stance::Plain)
        } else if agreed >= likely_share && leads {
            self.answering(Stance::Likely)
                .unless(lead < SURE_LEAD || self.may_be_plain() || self.next_may_be_a_slip(), Uncertainty::MixedVotes)
                .unless(absent > NOISE, Uncertainty::MaybeAbsent)
        } else if absent > NOISE && absent >= agreed.max(doubt) {
            Decision::guess(Stance::Absent, Uncertainty::MaybeAbsent)
        } else if self.leans_to_an_answer(shares) {
            Decision::guess(Stance::Likely, Uncertainty::MixedVotes)
        } else {
            self.scattered(shares)
        };
        let says_little = self.share(self.counts.ignored) >= HALF || self.share(self.counts.stray) >= HALF;
        decision.unless(says_little, Uncertainty::MixedVotes)
    }

    fn shares(&self) -> Shares {
        let [support, next] = [0, 1].map(|place| self.pools().get(place).map_or(0, |pool| pool.support));
        // One person of three has a third of the votes, and nobody's backing.
        let is_alone = support == 1 && self.votes.total > 2;
        Shares {
            agreed: if is_alone { 0.0 } else { self.share(support) },
            absent: self.share(self.counts.absent),
            doubt: self.share(self.counts.doubt),
            lead: f64::from(support) / f64::from(next).max(f64::MIN_POSITIVE),
        }
    }

    /// Whether two answers that differ must mean different things. Elsewhere people put one thing in many ways.
    fn has_fixed_answers(&self) -> bool {
        matches!(self.asked.kind, Kind::YesNo | Kind::Count | Kind::Colour) || self.asked.is_choice
    }

    /// An answer that is already put in many ways is likely to be put in more, and then it would be `plain`.
    fn may_be_plain(&self) -> bool {
        let is_put_in_many_ways = self.pools().first().is_some_and(|pool| pool.members.len() >= MANY_WAYS);
        let answered = self.share(self.votes.total - self.counts.doubt - self.counts.absent);
        is_put_in_many_ways && answered >= self.reader.thresholds.plain_share && !self.has_fixed_answers()
    }

    /// "Verto" beside "vertu": too short or too common to pool, and too alike to be a sure rival.
    fn next_may_be_a_slip(&self) -> bool {
        const LENGTHS: RangeInclusive<usize> = 4..=60;
        let [first, second, ..] = self.pools() else { return false };
        let [first, second] = [first, second].map(|pool| self.answers[pool.lead].text.as_str());
        let are_comparable = [first, second].iter().all(|text| LENGTHS.contains(&text.len()));
        self.asked.kind == Kind::Name && are_comparable && strsim::osa_distance(first, second) == 1
    }

    /// For an answer with less support than `likely` asks for.
    fn leans_to_an_answer(&self, Shares { agreed, doubt, lead, .. }: Shares) -> bool {
        let has_support = agreed > self.reader.thresholds.scattered_share && self.votes.total > 2;
        if self.has_fixed_answers() {
            return has_support && agreed > doubt && lead >= LEAD;
        }
        let share_a_word = agreed > 0.0 && self.share(self.overlap()) >= HALF;
        (has_support || share_a_word) && agreed >= doubt && lead > 1.0
    }

    fn scattered(&self, Shares { agreed, absent, doubt, .. }: Shares) -> Decision {
        let most = self.reader.thresholds.scattered_share;
        let has_support = if self.has_fixed_answers() {
            agreed >= self.reader.thresholds.likely_share
        } else {
            // With hardly a doubter, the answers may differ only in their words. A name or a number has few.
            let tolerated = if doubt >= NOISE || self.asked.kind != Kind::Open { most } else { most.min(NOISE) };
            agreed > tolerated || self.overlap() > 1 && self.share(self.overlap()) > most
        };
        let is_outvoted = doubt > HALF;
        Decision::sure(Stance::Scattered)
            .unless(has_support && !is_outvoted, Uncertainty::MixedVotes)
            .unless(absent > NOISE && !is_outvoted, Uncertainty::MaybeAbsent)
    }

    fn answering(&self, stance: Stance) -> Decision {
        let Some(pool) = self.pools().first() else {
            return Decision::sure(Stance::Scattered);
        };
        // "Black and white" and "black and red" say more than "black", and not the same.
        let is_loose = f64::from(pool.same)
            < f64::from(pool.support) * if self.asked.kind == Kind::Colour { HALF } else { COHERENT };
        // "Old", to "How old is it?"
        let says_nothing =
            self.answers[pool.lead].meaning.is_in_question && !self.asked.is_choice && self.asked.kind != Kind::YesNo;
        // The number on a shirt may be 0, or there may be none.
        let may_be_none = self.leading() == Some("0") && self.asked.kind != Kind::Count && self.votes.total > 2;
        // "Hidden" or "hard to say why", given as an answer, would teach doubt under the name of an answer.
        let reading = self.reader.judge.read_own_words(&&self.asked, &self.answers[pool.lead].text);
        Decision::sure(stance).unless(
            is_loose || may_be_none || says_nothing || reading.verdict != Verdict::Answers,
            Uncertainty::MixedVotes,
        )
    }
}
