//! Properties of finding things in questions and answers.

use idkgen_abstain::things::{Denials, Things, TwinSettings};
use idkgen_abstain::{Answers, Phrases};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CONFIG: &str =
    "[scenes]\na = ['x', 'y']\nb = ['z']\n[things]\n'bus, hot dog' = ['x']\n'café, dog' = ['y', 'b']\n'İ' = ['z']";

#[test]
fn a_photo_that_names_a_thing_never_takes_its_twin() {
    let phrases = Phrases::english();
    let things = Things::new(&toml::from_str::<TwinSettings>(CONFIG).unwrap(), &phrases).unwrap();
    let denials = Denials::new(&phrases).unwrap();
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() };
    let noise = "((the|hot|dog's|İ|CAFÉ|is|\\PC{1,4})[ ,?-]{1,2}){0,5}";
    proptest!(config, |(name in "bus|hot dog|café|dog", plural in "s?", before in noise, after in noise)| {
        let premise = things.sighting(&format!("What color is the {name}?"), &Answers::default()).premise.unwrap();
        // "Hot" before it would make it another thing.
        let text = format!("{before} a {}{plural} {after}", name.to_uppercase());
        for sighting in [things.sighting(&text, &Answers::default()), things.sighting("What?", &Answers::from_iter([&text]))] {
            prop_assert_eq!(premise.habitat.distance_to(sighting.named), None);
        }
        let denial = format!("I see no {name} here. {after}");
        prop_assert!(denials.denies(&denial, &premise.thing));
    });
}
