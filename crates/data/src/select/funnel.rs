//! The counts of a selection.

use std::collections::BTreeMap;

use super::{Omission, PredictionCounts, TwinCounts};

/// Where the questions that were read went.
#[derive(Clone, Debug, Default)]
pub struct Funnel {
    /// From all the input files.
    pub questions_read: usize,
    /// Those that the rule is about, whether or not they were kept.
    pub matched: usize,
    /// Of the matched ones, those on a benchmark's image.
    pub held_out: usize,
    /// Of the matched ones, those whose stance is not sure or cannot be written.
    pub left_out: BTreeMap<Omission, usize>,
    /// How many `plain` rows the input lacks.
    pub shortfall: usize,
    /// If twins were asked for.
    pub twins: Option<TwinCounts>,
    /// If predictions were given.
    pub predictions: Option<PredictionCounts>,
}
