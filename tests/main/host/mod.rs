//! The host APIs give Node's answers, or none.

use std::time::Duration;

use fastrand::Rng;
use fixrelay::engine::{Args, Program, Sharing, Stop, Trial};
use fixrelay::syntax::Reach;
use serde_json::{Value, json};

use crate::agreement::compare::{Bench, plain};
use crate::world::World;

const USES: &str = include_str!("uses.mjs");

/// What the strings for each group of uses are made of, parted by spaces.
const FRAGMENTS: [(&str, &str); 4] = [
    (
        "url",
        "http:// https: file:/// ws:// data: x:// / / // \\ . .. ? # & a= = a B example.com 1 0x7f [::1] : :80 @ % %41 %e9 %2e + \u{20} é 😀 ^ | ' ` { ~ \t",
    ),
    ("address", ": : :: 1 0 25 256 ff F g . 1.2.3.4 1:2:3 %eth0 %"),
    ("path", "/ / / . .. a bc .js é"),
    ("text", "a a Z 0 ff YQ = == - _ + / \u{20} \n é € 😀 \u{feff} ' \" \\ % \0"),
];

fn inputs(name: &str, count: usize) -> Vec<Args> {
    let (_, fragments) = FRAGMENTS.iter().find(|(group, _)| name.starts_with(group)).unwrap();
    let fragments: Vec<&str> = fragments.split(' ').map(|part| if part.is_empty() { " " } else { part }).collect();
    let mut random = Rng::with_seed(1);
    let mut argument = |position| match position {
        0..3 => json!((0..random.usize(..7)).map(|_| fragments[random.usize(..fragments.len())]).collect::<String>()),
        _ => json!(random.i8(-2..10)),
    };
    (0..count).map(|_| (0..6).map(&mut argument).collect()).collect()
}

fn names() -> impl Iterator<Item = &'static str> {
    let names = USES.lines().filter_map(|line| line.strip_prefix("export const ")?.split(' ').next());
    names.filter(|name| FRAGMENTS.iter().any(|(group, _)| name.starts_with(group)))
}

fn bench() -> (World, Bench) {
    let world = World::new();
    world.write("uses.mjs", USES);
    let bench = Bench::new(&world.path(""));
    (world, bench)
}

fn code_of(bench: &Bench, name: &str) -> String {
    bench.locate("uses.mjs", name).unwrap().slice(&bench.project, Reach::Full).unwrap().code
}

#[test]
fn every_use_agrees_with_node() {
    let (_world, bench) = bench();
    let mut faults = Vec::new();
    for name in names() {
        let tally = bench.compare(&[bench.run("uses.mjs", name, |_| inputs(name, 1000))]);
        if tally.disagreements.is_empty() && tally.conclusive_calls * 2 < tally.calls {
            faults.push(format!("only {} conclusive: {:?}", tally.conclusive_calls, tally.inconclusive));
        }
        faults.extend(tally.disagreements);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_frozen_isolate_gives_the_same_answers() {
    let (_world, bench) = bench();
    for name in names() {
        let (code, calls, budget) = (code_of(&bench, name), inputs(name, 20), Duration::from_secs(5));
        let alone = bench.engine.run(Program { code: &code, mapping: None }, &plain(&calls), budget).unwrap();
        let inputs: Vec<String> = calls.iter().map(|args| json!(args).to_string()).collect();
        let trial = Trial { code: &code, groups: vec![(0..20).collect()], budget };
        let shared = bench.engine.with_sharing(Sharing::Frozen).triage(&inputs, vec![trial]);
        assert_eq!(shared.unwrap()[0].outcomes, alone.outcomes, "{name}");
    }
}

#[test]
fn what_is_missing_or_depends_on_the_machine_is_denied_even_if_caught() {
    let (_world, bench) = bench();
    let calls: Vec<Args> = (0..10).map(|index| vec![Value::from(index)]).collect();
    let program = Program { code: &code_of(&bench, "denied"), mapping: None };
    let run = bench.engine.run(program, &plain(&calls), Duration::from_secs(5)).unwrap();
    assert!(run.outcomes.iter().all(|outcome| outcome.stop() == Some(Stop::Denied)), "{:?}", run.outcomes);
}
