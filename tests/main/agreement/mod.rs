//! A slice behaves as its function does in Node, on code that we did not write and arguments that we did not choose.

pub mod compare;
mod programs;

use std::path::{Path, PathBuf};

use fixrelay::engine::Args;
use fixrelay::witness::generate::Generator;
use rayon::prelude::*;
use serde_json::{Value, json};

use compare::{Bench, Tally};

/// Of each kind: fitted to the function, and blind.
const CALLS: usize = 9;

#[derive(serde::Deserialize)]
struct Package {
    file: PathBuf,
    names: Vec<String>,
}

/// Arguments chosen without a look at the function, which tells nothing if it is curried or wrapped.
fn blind_inputs(name: &str) -> Vec<Args> {
    let values = json!([
        0, 1, 2, 3, -1.5, 12, "", "a", "Hello big-World", "#fa0", "1.2.3", "a=1&b=2", "2020-02-29", true, null,
        [], [3, 1, 2], ["b", "a", "b"], [[1, 2], [3, 4]], [{"a": 2}, {"a": 1}], {}, {"a": 1, "b": {"c": 2}},
        {"$js": "Date", "value": "2021-03-04T05:06:07.000Z"}, {"$js": "function", "value": "(value) => value"},
    ]);
    let mut random = fastrand::Rng::with_seed(name.bytes().map(u64::from).sum());
    let values = values.as_array().unwrap();
    (0..CALLS).map(|call| (0..=call % 3).map(|_| values[random.usize(..values.len())].clone()).collect()).collect()
}

/// `AGREEMENT_PACKAGES` names another folder with a package.json and its installed packages.
#[test]
fn slices_of_real_packages_agree_with_node() {
    let ours = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/packages");
    let folder = std::env::var_os("AGREEMENT_PACKAGES").map_or(ours, PathBuf::from).canonicalize().unwrap();
    assert!(folder.join("node_modules").is_dir(), "scripts/test installs the packages");
    let manifest: Value = serde_json::from_slice(&std::fs::read(folder.join("package.json")).unwrap()).unwrap();
    let names = manifest["dependencies"].as_object().unwrap().keys().map(|name| json!(name));
    let bench = Bench::new(&folder);
    let packages: Vec<Package> = bench.ask(names.collect());

    let tallies = packages.par_iter().map(|Package { file, names }| {
        let file = file.strip_prefix(&folder).unwrap().to_str().unwrap();
        let subjects = names.par_iter().map(|name| {
            bench.run(file, name, |candidate| {
                let fitted = Generator::new(1, &[(&bench.project, candidate)], &[]).inputs(CALLS);
                fitted.into_iter().map(|input| input.args).chain(blind_inputs(name)).collect()
            })
        });
        bench.compare(&subjects.collect::<Vec<_>>())
    });
    let tally = tallies.reduce(Tally::default, Tally::add);

    let Tally { functions, calls, conclusive_calls, returning_calls, .. } = tally;
    let conclusive = functions - tally.inconclusive.len();
    println!("{}", tally.inconclusive.join("\n"));
    println!("{} packages, {functions} functions, {conclusive} conclusive on every call", packages.len());
    println!("{calls} calls, {conclusive_calls} conclusive, {returning_calls} of them returning");
    println!("{} functions disagree", tally.disagreements.len());
    tally.assert_agreement();
    assert!(functions >= 1000 && conclusive * 10 >= functions * 9);
}
