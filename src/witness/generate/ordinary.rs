//! Gathers the texts that are ordinary for a function, by which the oddness of others is measured.

use fastrand::Rng;
use serde_json::Value;

use super::oddness::{self, Familiarity};
use super::shape::{Parameters, Sort};
use super::stock;
use super::values::Material;

/// How much each source of strings says about what is ordinary. Eight of the function's own examples outweigh the rest.
const WEIGHT_OF_AN_EXAMPLE: f32 = 2.0;
const WEIGHT_OF_ALL_EXAMPLES: f32 = 16.0;
const WEIGHT_OF_TOPIC: f32 = 6.0;
const WEIGHT_OF_PLAIN_TEXT: f32 = 3.0;
const WEIGHT_OF_A_GUESS: f32 = 1.0;

/// The first words of the examples cost nothing in a case.
const FREE_WORDS: usize = 6;

pub fn familiarity(parameters: &mut Parameters, material: &Material, rng: &mut Rng) -> Familiarity {
    let (mut written, mut topical) = (Vec::new(), material.topical.clone());
    for parameter in &mut parameters.shapes {
        parameter.each(&mut |shape| {
            written.extend(shape.examples.iter().chain(&shape.literals).filter_map(Value::as_str).map(String::from));
            let named = stock::texts_for(&shape.name);
            if !shape.is_closed && shape.is_likely(Sort::Text) {
                shape.literals.extend(named.iter().copied().map(Value::from));
            }
            topical.extend(named);
        });
    }
    let patterns = material.patterns.common.iter().chain(&material.patterns.changed).take(50);
    let matching: Vec<String> = patterns.flat_map(|pattern| [(); 10].map(|()| pattern.sample(rng))).collect();
    let mut familiarity = Familiarity::default();
    for word in
        written.iter().flat_map(|text| oddness::tokens(text)).filter(|token| token.starts_with(char::is_alphabetic))
    {
        if familiarity.written.len() < FREE_WORDS && !familiarity.written.iter().any(|known| known == word) {
            familiarity.written.push(word.into());
        }
    }
    familiarity.learn(&written, (written.len() as f32 * WEIGHT_OF_AN_EXAMPLE).min(WEIGHT_OF_ALL_EXAMPLES));
    familiarity.learn(&topical, WEIGHT_OF_TOPIC);
    familiarity.learn(&matching, WEIGHT_OF_A_GUESS);
    familiarity.learn(stock::TEXTS, WEIGHT_OF_PLAIN_TEXT);
    familiarity.learn(&stock::all_texts().collect::<Vec<_>>(), WEIGHT_OF_A_GUESS);
    let own = written.iter().chain(&material.texts.common).chain(&material.keys.common).map(String::as_str);
    own.for_each(|text| familiarity.learn_words(text));
    stock::all_texts()
        .chain(stock::WORDS.iter().copied())
        .chain([stock::ACCENTED_WORD])
        .for_each(|text| familiarity.learn_words(text));
    familiarity
}
