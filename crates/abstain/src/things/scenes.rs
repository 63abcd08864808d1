//! Kinds of scene, and where each thing may be seen.

use std::collections::BTreeMap;
use std::ops::BitOrAssign;

use crate::{Error, Result};

/// By the name of a kind: its scenes.
pub type SceneKinds = BTreeMap<String, Vec<String>>;

/// A bit for each scene.
type Scenes = u128;

/// Where a thing is seen, or all the things that are named of one photo.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Habitat {
    own: Scenes,
    /// With those in which it only turns up.
    possible: Scenes,
    /// Every scene of the same kind as its own.
    kindred: Scenes,
}

/// How like a twin's photo is to its original's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distance {
    /// Another scene of the same kind: giraffes, for a zebra.
    Near,
    /// A scene of another kind.
    Far,
}

impl Distance {
    /// From its name, as `answers.jsonl` spells it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "near" => Some(Self::Near),
            "far" => Some(Self::Far),
            _ => None,
        }
    }
}

impl Habitat {
    /// For a thing that is named and may not be there. It keeps twins away, and makes none near.
    pub(super) fn unconfirmed(self) -> Self {
        Self { kindred: 0, ..self }
    }

    /// `None` if the two may share a photo.
    pub fn distance_to(self, other: Self) -> Option<Distance> {
        if self.own & other.possible != 0 || other.own & self.possible != 0 {
            return None;
        }
        Some(if self.kindred & other.kindred != 0 { Distance::Near } else { Distance::Far })
    }
}

impl BitOrAssign for Habitat {
    fn bitor_assign(&mut self, other: Self) {
        self.own |= other.own;
        self.possible |= other.possible;
        self.kindred |= other.kindred;
    }
}

/// The habitat of something that belongs to just one scene or kind, by its name.
pub(super) struct Atlas<'a>(BTreeMap<&'a str, Habitat>);

impl<'a> Atlas<'a> {
    pub fn new(kinds: &'a SceneKinds) -> Result<Self> {
        let count: usize = kinds.values().map(Vec::len).sum();
        if count > Scenes::BITS as usize {
            return Err(Error::Things(format!(
                "there are {count} scenes, and the limit is {}; merge some",
                Scenes::BITS
            )));
        }
        let (mut atlas, mut bits) = (Self(BTreeMap::new()), (0..Scenes::BITS).map(|bit| 1 << bit));
        for (kind, names) in kinds {
            let scenes: Vec<Scenes> = bits.by_ref().take(names.len()).collect();
            let kindred = scenes.iter().sum();
            if kindred == 0 {
                return Err(Error::Things(format!("the kind `{kind}` has no scenes; list at least one")));
            }
            for (name, &own) in names.iter().zip(&scenes) {
                atlas.add(name, Habitat { own, possible: own, kindred })?;
            }
            // A kind of one scene may go by its name.
            if *names != [kind.as_str()] {
                atlas.add(kind, Habitat { own: kindred, possible: kindred, kindred })?;
            }
        }
        Ok(atlas)
    }

    fn add(&mut self, name: &'a str, habitat: Habitat) -> Result<()> {
        match self.0.insert(name, habitat) {
            Some(_) => Err(Error::Things(format!("`{name}` stands twice under [twins.scenes]; rename one"))),
            None => Ok(()),
        }
    }

    pub fn habitat(&self, thing: &str, places: &[String]) -> Result<Habitat> {
        let named = |place: &String| {
            let found = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(place.trim()));
            found.map(|(_, habitat)| *habitat).ok_or_else(|| {
                let known = self.0.keys().copied().collect::<Vec<_>>().join(", ");
                Error::Things(format!(
                    "{thing:?} is in `{place}`, which is not under [twins.scenes]; there are: {known}"
                ))
            })
        };
        let Some((own, others)) = places.split_first() else {
            return Err(Error::Things(format!("{thing:?} has no scene; list the one that it belongs to")));
        };
        let mut habitat = named(own)?;
        for other in others {
            habitat.possible |= named(other)?.possible;
        }
        Ok(habitat)
    }
}
