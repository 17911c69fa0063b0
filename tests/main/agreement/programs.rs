//! Generated modules whose top level fills, aliases and changes its bindings in many ways.

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::json;

use super::compare::Bench;
use crate::world::World;

const PROGRAMS: u64 = 300;

/// `N`, `L`, `O` and `F` stand for an earlier number, list, object and function, `#` for a digit, `@` for a new name.
const DECLARATIONS: &[(char, &str)] = &[
    ('N', "let @ = N + #;"),
    ('N', "var @ = F(#), unused@ = N;"),
    ('N', "let @ = L.length + O.a;"),
    ('N', "let @; @ = N * #;"),
    ('N', "let { a: @ = # } = O;"),
    ('N', "let @ = N++;"),
    ('N', "let @ = L.push(#);"),
    ('L', "const @ = [N, #];"),
    ('L', "const @ = L;"),
    ('L', "const @ = O.list;"),
    ('L', "const { list: @ } = O;"),
    ('L', "const @ = L.map((item) => item + N);"),
    ('O', "const @ = { a: N, list: L, get(x) { return this.a + x; } };"),
    ('O', "const @ = { a: #, list: [], get: F };"),
    ('O', "const @ = O;"),
    ('O', "const @ = { ...O, a: #, list: [#], get: F };"),
    ('O', "const @ = Object.create(O);"),
    ('O', "class Class@ { a = #; list = [N]; get(x) { return this.a * x; } } const @ = new Class@();"),
    ('O', "function Old@() { this.a = N; this.list = []; } Old@.prototype.get = F; var @ = new Old@();"),
    ('F', "function @(x) { return x + N + L.length; }"),
    ('F', "const @ = (x) => F(x) + O.a;"),
    ('F', "const @ = (x) => O.get(x);"),
    ('F', "const @ = ((k) => (x) => x * k)(N);"),
    ('F', "function @(x) { N += 1; return x; }"),
    ('F', "function @(x) { L.push(x); return x; }"),
    ('F', "const @ = (() => { let count = #; return (x) => x + count++; })();"),
];

const STATEMENTS: &[&str] = &[
    "N += #;",
    "N = F(N);",
    "L.push(N);",
    "L[0] = #;",
    "L.reverse();",
    "O.a = N;",
    "O.a++;",
    "O.list.push(#);",
    "O['a'] += #;",
    "O.get = (x) => x + #;",
    "Object.assign(O, { a: # });",
    "F(#);",
    "O.get(#);",
    "if (N > #) N = #; else L.push(#);",
    "for (let i = 0; i < #; i++) N += i;",
    "for (const item of [O, O]) item.a += #;",
    "[O, O].forEach((item) => { item.a = #; });",
    "L.forEach((item) => { N += item; });",
    "[N, N] = [N, #];",
    "(function () { O.a = #; })();",
    "((target) => { target.a = #; })(O);",
    "function fill@(size, target) { target.push(size); } fill@(#, L);",
    "try { N = F(#); } finally { O.a = #; }",
    "N > # && L.push(#), N--;",
];

const RESULTS: &[&str] = &["N + x", "L", "O.a", "O.list", "F(x)", "O.get(x)"];

fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut names: Vec<String> = ["n", "l", "o", "f"].map(String::from).into();
    let mut code = String::from("let n = 1; const l = [2]; function f(x) { return x; }\n");
    code += "const o = { a: 3, list: [4], get: f };\n";
    for line in 0..random.usize(3..14) {
        let (kind, template) = DECLARATIONS[random.usize(..DECLARATIONS.len())];
        let name = format!("{}{line}", kind.to_ascii_lowercase());
        let declares = random.bool();
        let template = if declares { template } else { STATEMENTS[random.usize(..STATEMENTS.len())] };
        code += &format!("{}\n", filled(template, &names, &mut random).replace('@', &name));
        names.extend(declares.then_some(name));
    }
    let results = [(); 2].map(|()| filled(RESULTS[random.usize(..RESULTS.len())], &names, &mut random)).join(", ");
    let export = if seed.is_multiple_of(2) { "export const subject" } else { "exports.subject" };
    format!("{code}{export} = (x) => [{results}];\n")
}

fn filled(template: &str, names: &[String], random: &mut Rng) -> String {
    let letters: Vec<char> = template.chars().collect();
    let pieces = letters.iter().enumerate().map(|(at, &letter)| match letter {
        '#' => random.u8(1..10).to_string(),
        'N' | 'L' | 'O' | 'F' if !letters.get(at + 1).is_some_and(char::is_ascii_alphabetic) => {
            let fitting: Vec<_> = names.iter().filter(|name| name.starts_with(letter.to_ascii_lowercase())).collect();
            fitting[random.usize(..fitting.len())].clone()
        }
        _ => letter.to_string(),
    });
    pieces.collect()
}

#[test]
fn slices_of_generated_programs_agree_with_node() {
    let world = World::new();
    let file = |seed: u64| format!("{seed}.{}", if seed.is_multiple_of(2) { "mjs" } else { "cjs" });
    for seed in 0..PROGRAMS {
        world.write(file(seed), program(seed));
    }
    let bench = Bench::new(&world.path(""));
    let run = |seed| bench.run(&file(seed), "subject", |_| vec![vec![json!(2)], vec![json!(7)]]);
    let mut tally = bench.compare(&(0..PROGRAMS).into_par_iter().map(run).collect::<Vec<_>>());
    for line in tally.disagreements.iter_mut().chain(&mut tally.inconclusive) {
        *line = format!("{line}\n{}", world.read(line.split(':').next().unwrap()));
    }
    tally.assert_conclusive_agreement();
}
