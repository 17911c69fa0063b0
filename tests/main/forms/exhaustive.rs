//! The default search drops most functions unrun. For each witness of the corpus, it must drop no copy.

use std::path::Path;

use serde_json::Value;

use super::{assert_same, findings};
use crate::discover::discover;
use crate::world::World;

#[test]
fn the_default_search_finds_what_an_exhaustive_one_finds_for_every_corpus_witness() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let application = root.join("fixtures/rewritten");
    let world = World::new();
    let families: Vec<_> = root.join("benches/corpus/families").read_dir().unwrap().map(Result::unwrap).collect();
    assert!(families.len() >= 7);
    for family in families {
        let text = std::fs::read_to_string(family.path()).unwrap();
        world.write("cases.json", serde_json::from_str::<Value>(&text).unwrap()["cases"].to_string());
        let search = |options: &[&str]| {
            let arguments = [application.to_str().unwrap(), "--witness", "cases.json"];
            findings(&discover(&world, &[&arguments, options].concat()))
        };
        let exhaustive = search(&["--exhaustive"]);
        assert!(exhaustive.iter().any(|found| found.contains(" reproduced")), "{family:?}: {exhaustive:?}");
        assert_same(&search(&[]), &exhaustive);
    }
}
