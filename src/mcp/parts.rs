//! Cuts a long answer into parts that a model can read, and keeps the rest for `read_more`.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::input::ToolInput;
use crate::error::Code;

/// In bytes. It is some 2,500 tokens, and under what clients cut an answer to.
const LONGEST_PART: usize = 8_000;

const MOST_KEPT: usize = 32;

/// Read the next part of a long answer. The last line of a part gives the cursor.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadMore {
    cursor: String,
}

impl ToolInput for ReadMore {
    const NAME: &str = "read_more";
    const ONLY_READS: bool = true;
}

/// The parts of the latest long answers, by the answer's number. A cursor is `ANSWER-PART`.
#[derive(Default)]
pub struct LongAnswers(Mutex<BTreeMap<u64, Vec<String>>>);

impl LongAnswers {
    pub fn first_part(&self, answer: &str) -> String {
        let pieces = split(answer);
        if pieces.len() == 1 {
            return answer.into();
        }
        let mut kept = self.0.lock().unwrap();
        let (number, total) = (kept.last_key_value().map_or(1, |(last, _)| last + 1), pieces.len());
        let part = |(part, piece): (usize, &str)| {
            let next = format!("For the next, call {} with the cursor \"{number}-{}\".", ReadMore::NAME, part + 1);
            format!("{piece}\n[Part {part} of {total}. {}]", if part < total { &*next } else { "This is the end." })
        };
        let parts: Vec<String> = (1..).zip(pieces).map(part).collect();
        let first = parts[0].clone();
        kept.insert(number, parts);
        if kept.len() > MOST_KEPT {
            kept.pop_first();
        }
        first
    }

    pub fn part(&self, ReadMore { cursor }: &ReadMore) -> Result<String> {
        let kept = self.0.lock().unwrap();
        let found = cursor.split_once('-').and_then(|(number, part)| {
            kept.get(&number.parse::<u64>().ok()?)?.get(part.parse::<usize>().ok()?.checked_sub(1)?)
        });
        let hint = "only the latest long answers are kept; make the first call again";
        found.cloned().ok_or_else(|| Code::NotFound.advise("there is no answer with this cursor", hint))
    }
}

/// At the ends of lines, unless a line is too long for a part.
fn split(mut text: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while text.len() > LONGEST_PART {
        let room = text.floor_char_boundary(LONGEST_PART);
        let (piece, rest) = text.split_at(text[..room].rfind('\n').map_or(room, |at| at + 1));
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}
