//! A result may be the name under which something is kept. A better name then finds nothing, and no run shows that.

use super::Goal;
use crate::syntax::{Candidate, Destination};
use crate::witness::Case;
use crate::witness::generate::{is_garbage, words_of};

/// What is called on these takes a key first.
const STORES: &str = "storage cookie cookies cache redis kv localforage preferences";

/// The last word in the name of an id.
const IDS: &str = "id ids uid uniqueid";

/// Any argument of these may be a part of a file's path.
const MAKERS_OF_PATHS: [&str; 4] = ["join", "path.join", "path.resolve", "path.posix.join"];

/// The words in the names of calls that need what is stored, that only look for it, and that store something new.
const NEEDING: &str = "read remove unlink delete";
const SEARCHING: &str = "find lookup exists where by";
const SAVING: &str = "create insert save update upsert";

/// A doubt, if the edit turns a sound result into another, and something is stored or looked for under that.
pub fn changed_by(goal: &Goal) -> Option<String> {
    let was_sound = |case: &&Case| {
        case.buggy.as_ref().and_then(|it| it.value()).is_some_and(|result| result.is_string() && !is_garbage(result))
    };
    let (case, copy) = (goal.cases.iter().find(was_sound)?, &goal.original.candidate);
    // A day or an amount is compared for what it means, and a name for how it is spelt.
    let is_name = case.world.is_empty() && case.args.first().is_some_and(|first| first.is_string());
    let destinations = copy.destinations(&goal.original.project);
    // A name that is saved is made only once. A search for it then only checks that it is free.
    let is_saved = destinations.iter().any(|(destination, _)| saves(copy, destination));
    destinations.into_iter().find_map(|(destination, place)| {
        let use_of_it = match destination {
            Destination::Name(name) if is_name && has_word(&name, "key identifier") && name != "key" => {
                format!("seems to be used as a key, named `{name}`,")
            }
            Destination::Name(name) if is_name && words_of(&name).last().is_some_and(|last| has_word(last, IDS)) => {
                format!("seems to be used as an id, named `{name}`,")
            }
            Destination::Argument { callee, position }
                if needs_it(&callee, position) || !is_saved && has_word(method_of(&callee), SEARCHING) =>
            {
                format!("is passed to `{callee}`")
            }
            Destination::Comparison if is_name && !is_saved => "is compared with another value".into(),
            _ => return None,
        };
        Some(format!(
            "its result {use_of_it} at {place}, so data that was stored under the old result may no longer be found"
        ))
    })
}

fn needs_it(callee: &str, position: usize) -> bool {
    position == 0 && has_word(callee, STORES)
        || MAKERS_OF_PATHS.contains(&callee)
        || callee.starts_with("fs.")
        || has_word(method_of(callee), NEEDING) && !callee.ends_with("Child")
}

/// Whether it is written to a store, or back to a field like the one that it came from.
fn saves(copy: &Candidate, destination: &Destination) -> bool {
    let mut inputs = copy.reading().into_iter().flat_map(|reading| reading.inputs);
    match destination {
        Destination::Argument { callee, .. } => has_word(method_of(callee), SAVING),
        Destination::Name(name) => inputs.any(|input| input.text.ends_with(&format!(".{name}"))),
        Destination::Comparison => false,
    }
}

fn method_of(callee: &str) -> &str {
    callee.rsplit('.').next().unwrap_or(callee)
}

fn has_word(name: &str, list: &str) -> bool {
    words_of(name).iter().any(|word| list.split(' ').any(|it| it == word))
}
