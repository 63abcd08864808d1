//! The dialect that requests are in. A change is a trial until a reply confirms it, and only then is the user told.

use crate::wire::{Dialect, Field, Thinking};
use crate::{Model, Notice};

pub struct Adaptation {
    pub current: Dialect,
    confirmed: Dialect,
    untold: Vec<Notice>,
}

impl Adaptation {
    pub fn new(model: &Model) -> Self {
        let dialect = Dialect::new(model);
        Self { current: dialect, confirmed: dialect, untold: Vec::new() }
    }

    pub fn is_on_trial(&self) -> bool {
        self.current != self.confirmed
    }

    /// `said` is the server's error.
    pub fn drop_field(&mut self, field: Field, said: String) {
        if self.current.dropped.insert(field) && !Field::OF_REASONING.contains(field) {
            self.untold.push(Notice::FieldRefused { field: field.key(), instead: field.instead(), said });
        }
    }

    /// For a field that is seen to have no effect. Returns whether that is news.
    pub fn drop_ignored_field(&mut self, field: Field) -> bool {
        self.confirmed.dropped.insert(field);
        self.current.dropped.insert(field)
    }

    /// A request from before a step may fail after it, and must not undo it.
    pub fn advance(&mut self, thinking: Thinking) {
        self.current.thinking = self.current.thinking.max(thinking);
    }

    pub fn undo_steps_against_thinking(&mut self) {
        let others = self.current.dropped - Field::OF_REASONING;
        self.current = Dialect { dropped: others | self.confirmed.dropped, thinking: self.confirmed.thinking };
    }

    /// A request was refused without the fields that had been blamed, so they were not the cause.
    pub fn disproved_by(&mut self, sent: Dialect) {
        if sent == self.current {
            self.current.dropped = self.confirmed.dropped | (self.current.dropped & Field::OF_REASONING);
            self.untold.clear();
        }
    }

    /// A request was answered. Returns what the user should now be told.
    pub fn confirmed_by(&mut self, sent: Dialect) -> Vec<Notice> {
        if sent != self.current {
            return Vec::new();
        }
        let before = std::mem::replace(&mut self.confirmed, sent);
        if sent.room() != before.room() {
            self.untold.push(Notice::CapRaised(sent.room()));
        }
        let new_switch = sent.off_switch().filter(|&switch| Some(switch) != before.off_switch());
        self.untold.extend(new_switch.map(|switch| Notice::ReasoningTurnedOff(switch.key())));
        std::mem::take(&mut self.untold)
    }
}
