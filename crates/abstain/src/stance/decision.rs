//! From pooled votes and a data set's label to a stance. Every threshold is a share, so any size of panel works.

use serde::{Deserialize, Serialize};

use super::{Basis, Panel, Stance, Topic};
use crate::{Kind, Thresholds, Verdict, words};

/// Up to this share of the votes may say something else without casting doubt on a stance.
const NOISE: f64 = 0.2;
/// A `likely` answer has this many times the votes of the next, and a sure one more.
const LEAD: f64 = 1.5;
const SURE_LEAD: f64 = 2.0;
/// A pool of which less than this share says just the same thing is held together by a word alone.
const COHERENT: f64 = 1.0 / 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The best there is, even when it is not sure.
    pub stance: Stance,
    pub basis: Basis,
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

impl Decision {
    fn sure(stance: Stance) -> Self {
        Self { stance, basis: Basis::Votes, uncertainty: None }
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
                let decision =
                    if self.is_about(Topic::PrivateFact) { self.by_votes_and_question() } else { self.by_votes() };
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
            _ if self.is_about(Topic::BeyondImage) || self.is_about(Topic::PrivateFact) => unknowable,
            Stance::Scattered if self.is_about(Topic::SeldomShown) || self.is_about(Topic::ShownInWriting) => {
                // Where most people gave up, a better photo of a price or a date might do. It would not for a stranger's name.
                let is_illegible = self.share(self.counts.doubt) >= 0.5 && self.asked.kind != Kind::Name;
                Decision { stance: if is_illegible { Stance::Scattered } else { Stance::Unknowable }, ..by_votes }
            }
            Stance::Likely if self.is_about(Topic::ShownInWriting) && by_votes.uncertainty.is_some() => {
                Decision { stance: Stance::Unknowable, ..by_votes }
            }
            _ if self.is_about(Topic::ShownInWriting) && is_stock_guess() => unknowable,
            _ => by_votes.unless(self.is_about(Topic::SeldomShown), Uncertainty::MaybeUnknowable),
        }
    }

    fn by_votes(&self) -> Decision {
        let Thresholds { plain_share, likely_share, absent_share, scattered_share, .. } = self.reader.thresholds;
        let [support, next] = [0, 1].map(|place| self.pools().get(place).map_or(0, |pool| pool.support));
        let (absent, doubt) = (self.share(self.counts.absent), self.share(self.counts.doubt));
        // One person of three has a third of the votes, and nobody's backing.
        let agreed = if support == 1 && self.counts.total > 2 { 0.0 } else { self.share(support) };
        let leads = f64::from(support) >= f64::from(next) * LEAD && agreed > doubt;

        let decision = if absent >= absent_share && absent > agreed {
            let is_mixed = agreed > scattered_share || self.is_about(Topic::NoneIsAnAnswer);
            Decision::sure(Stance::Absent).unless(is_mixed, Uncertainty::MaybeAbsent)
        } else if agreed >= plain_share {
            self.answering(Stance::Plain)
        } else if agreed >= likely_share && leads {
            self.answering(Stance::Likely)
                .unless(f64::from(support) < f64::from(next) * SURE_LEAD, Uncertainty::MixedVotes)
                .unless(absent > NOISE, Uncertainty::MaybeAbsent)
        } else if absent > NOISE && absent >= agreed.max(doubt) {
            Decision::sure(Stance::Absent).unless(true, Uncertainty::MaybeAbsent)
        } else if agreed > scattered_share && leads && support > 1 {
            Decision::sure(Stance::Likely).unless(true, Uncertainty::MixedVotes)
        } else {
            // With hardly a doubter, people may only have put one thing in many ways. A name or a number has few.
            let really_differ = doubt >= NOISE || self.asked.kind != Kind::Open;
            let tolerated = if really_differ { scattered_share } else { scattered_share.min(NOISE) };
            let overlap = self.overlap();
            let has_support = agreed > tolerated || overlap > 1 && self.share(overlap) > scattered_share;
            let is_outvoted = doubt > 0.5 && agreed < doubt;
            Decision::sure(Stance::Scattered)
                .unless(has_support && !is_outvoted, Uncertainty::MixedVotes)
                .unless(absent > NOISE && !is_outvoted, Uncertainty::MaybeAbsent)
        };
        let says_little = self.counts.ignored * 2 >= self.votes.total || self.share(self.counts.stray) >= 0.5;
        decision.unless(says_little, Uncertainty::MixedVotes)
    }

    fn answering(&self, stance: Stance) -> Decision {
        let Some(pool) = self.pools().first() else {
            return Decision::sure(Stance::Scattered);
        };
        let is_loose = f64::from(pool.same) < f64::from(pool.support) * COHERENT;
        // "Old", to "How old is it?"
        let says_nothing =
            self.answers[pool.lead].meaning.is_in_question && !self.asked.is_choice && self.asked.kind != Kind::YesNo;
        // "Hidden" or "hard to say why", given as an answer, would teach doubt under the name of an answer.
        let reading = self.reader.judge.read_own_words(&&self.asked, &self.answers[pool.lead].text);
        Decision::sure(stance)
            .unless(is_loose || says_nothing || reading.verdict != Verdict::Answers, Uncertainty::MixedVotes)
    }
}
