//! Enums that stand for lists of phrases, so that code names a list in one place.

use std::marker::PhantomData;

use enumset::{EnumSet, EnumSetType};

use crate::pattern_set::PatternSet;
use crate::{Phrases, Result};

/// Each variant is one list.
pub trait List: EnumSetType {
    /// In the order of the variants.
    const NAMES: &[&str];
}

/// Declares a `List`, with each variant's name in the files under `english/`.
macro_rules! lists {
    ($(#[$doc:meta])* $visibility:vis enum $kind:ident { $($variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(enumset::EnumSetType)]
        $visibility enum $kind { $($variant,)* }

        impl $crate::lists::List for $kind {
            const NAMES: &[&str] = &[$($name,)*];
        }
    };
}
pub(crate) use lists;

/// Tests normalised text against all the lists of one enum at once.
pub struct Matcher<L>(PatternSet, PhantomData<L>);

impl<L: List> Matcher<L> {
    pub fn new(phrases: &Phrases) -> Result<Self> {
        const { assert!(L::NAMES.len() <= u32::BITS as usize, "each list needs a bit") };
        Ok(Self(phrases.pattern_set(L::NAMES)?, PhantomData))
    }

    pub fn matches(&self, words: &str) -> EnumSet<L> {
        EnumSet::from_u32_truncated(self.0.matches(words))
    }
}
