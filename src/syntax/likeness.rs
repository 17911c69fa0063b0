//! How much code looks like the source: the overlap of token trigrams, with names and literals normalised.
//! A score is a hint, never a verdict.

use oxc_ast::ast::BinaryOperator;

use super::walk::{SyntaxToken, binary_token, property_token};

/// Trigrams are hashed into this many slots; a collision costs a little precision.
const SLOTS: usize = 1 << 16;

/// A set of trigrams' slots, or of tokens, with one bit for each.
struct SlotSet(Box<[u64; SLOTS / 64]>);

/// The source function's trigrams.
pub struct Likeness {
    has: SlotSet,
    trigrams: usize,
    tokens: usize,
    vocabulary: SlotSet,
    /// Its methods and its arithmetic, each once.
    telling: Vec<u16>,
    name: Vec<String>,
    does_work: bool,
}

/// Scratch space for scoring.
#[derive(Default)]
pub struct Scorer {
    has: SlotSet,
    /// The code that was read last, and its distinct trigrams.
    tokens: Vec<u16>,
    trigrams: Vec<u16>,
}

fn slots(tokens: &[u16]) -> impl Iterator<Item = u16> {
    let slot = |three: &[u16]| (three[0] as u64) << 32 | (three[1] as u64) << 16 | three[2] as u64;
    tokens.windows(3).map(move |three| (slot(three).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16)
}

impl Default for SlotSet {
    fn default() -> SlotSet {
        SlotSet(Box::new([0; SLOTS / 64]))
    }
}

impl SlotSet {
    fn contains(&self, slot: u16) -> bool {
        self.0[slot as usize / 64] >> (slot % 64) & 1 == 1
    }

    /// Returns whether the slot is new.
    fn insert(&mut self, slot: u16) -> bool {
        let is_new = !self.contains(slot);
        self.0[slot as usize / 64] |= 1 << (slot % 64);
        is_new
    }

    fn remove(&mut self, slot: u16) {
        self.0[slot as usize / 64] &= !(1 << (slot % 64));
    }
}

impl Likeness {
    pub fn new(tokens: &[u16], name: &str) -> Likeness {
        let mut has = SlotSet::default();
        let trigrams = slots(tokens).filter(|&slot| has.insert(slot)).count();
        let mut vocabulary = SlotSet::default();
        let is_arithmetic = |token: u16| {
            let operators = [BinaryOperator::Division, BinaryOperator::Remainder, BinaryOperator::Exponential];
            operators.map(binary_token).contains(&token)
        };
        let is_property = |token: u16| token >= SyntaxToken::Property as u16 && token != property_token("length");
        let distinct = tokens.iter().copied().filter(|&token| vocabulary.insert(token));
        let telling = distinct.filter(|&token| is_property(token) || is_arithmetic(token)).collect();
        Likeness {
            has,
            trigrams,
            tokens: tokens.len(),
            vocabulary,
            telling,
            name: words(name),
            does_work: super::does_work(tokens),
        }
    }

    pub fn does_work(&self) -> bool {
        self.does_work
    }

    /// Whether code has two of the source's methods or kinds of arithmetic, or one if the source has no more than two.
    pub fn has_telling_tokens(&self, tokens: &[u16]) -> bool {
        let wanted = if self.telling.len() > 2 { 2 } else { 1 };
        self.telling.iter().filter(|token| tokens.contains(token)).nth(wanted - 1).is_some()
    }

    /// Whether the source has methods or arithmetic, and code has none of them.
    pub fn does_other_work(&self, tokens: &[u16]) -> bool {
        !self.telling.is_empty() && !self.telling.iter().any(|token| tokens.contains(token))
    }

    /// Whether code has at least half of the source's methods and kinds of arithmetic, and few calls besides.
    pub fn does_like_work(&self, tokens: &[u16]) -> bool {
        let shared = self.telling.iter().filter(|token| tokens.contains(token)).count();
        let calls = tokens.iter().filter(|&&token| token == SyntaxToken::Call as u16).count();
        shared * 2 >= self.telling.len().max(1) && calls <= shared * 2 + 2
    }

    /// Whether code of this length could score as a likely copy.
    pub fn is_in_reach(&self, tokens: usize) -> bool {
        tokens * 3 >= self.tokens && tokens <= self.tokens * 3
    }

    fn shared(&self, scorer: &Scorer) -> usize {
        scorer.trigrams.iter().filter(|&&slot| self.has.contains(slot)).count()
    }

    /// From 0 to 1: the share of all trigrams that both have.
    pub fn of_function(&self, scorer: &Scorer) -> f32 {
        let shared = self.shared(scorer);
        shared as f32 / (self.trigrams + scorer.trigrams.len() - shared).max(1) as f32
    }

    /// Inline code lacks a function's frame and guards, so what counts is how much of it the source has.
    pub fn of_inline(&self, scorer: &Scorer) -> f32 {
        let shared = self.shared(scorer);
        if shared < 2 { 0.0 } else { shared as f32 / (scorer.trigrams.len().min(self.trigrams) + 2) as f32 }
    }

    /// Whether code is made of the source's methods and operators, in any order.
    pub fn has_vocabulary_of(&self, tokens: &[u16]) -> bool {
        let (mut seen, mut distinct, mut shared) = (SlotSet::default(), 0, 0);
        for &token in tokens.iter().filter(|&&token| seen.insert(token)) {
            distinct += 1;
            shared += usize::from(self.vocabulary.contains(token));
        }
        shared >= 5 && shared * 5 >= distinct * 4
    }

    /// Whether code uses any method or other property that the source does.
    pub fn shares_a_property(&self, tokens: &[u16]) -> bool {
        tokens.iter().any(|token| *token >= SyntaxToken::Property as u16 && self.vocabulary.contains(*token))
    }

    /// The share of words that a name has in common with the source's.
    pub fn of_name(&self, name: &str) -> f32 {
        // Nearly every name shares no word, and splitting each would show in the time of a search.
        let has =
            |word: &String| name.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()));
        if name.is_ascii() && !self.name.iter().any(has) {
            return 0.0;
        }
        let own = words(name);
        let shared = own.iter().filter(|word| self.name.contains(word)).count();
        shared as f32 / own.len().max(self.name.len()).max(1) as f32
    }
}

impl Scorer {
    /// Takes in the code that the next scores are for.
    pub fn read(&mut self, tokens: &[u16]) -> &Scorer {
        // Each witness of a search asks about the same function in turn.
        if self.tokens == tokens {
            return self;
        }
        tokens.clone_into(&mut self.tokens);
        self.trigrams.iter().for_each(|&slot| self.has.remove(slot));
        // Every slot is written and only a new one is counted, since a branch here is too hard to predict.
        self.trigrams.resize(tokens.len(), 0);
        let mut distinct = 0;
        for slot in slots(tokens) {
            self.trigrams[distinct] = slot;
            distinct += usize::from(self.has.insert(slot));
        }
        self.trigrams.truncate(distinct);
        self
    }
}

/// The lower-case words of the last part of a name: `format` and `bytes` for `utils.formatBytes$1`.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut was_lower = false;
    for letter in name.rsplit('.').next().unwrap_or_default().chars() {
        if !letter.is_alphabetic() || letter.is_uppercase() && was_lower {
            words.push(String::new());
        }
        was_lower = letter.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| word.len() > 1 && !matches!(word.as_str(), "default" | "anonymous" | "inline"));
    words
}
