//! A result may be the name under which something is kept. A better name then finds nothing, and no run shows that.

use super::Goal;
use crate::syntax::Destination;
use crate::witness::Case;
use crate::witness::generate::{is_garbage, words_of};

/// What is called on these takes a key first.
const STORES: &str = "storage cookie cookies cache redis kv localforage preferences";

/// Any argument of these may be a part of a path, or of a query.
const OWNERS_OF_PATHS: [&str; 4] = ["path", "fs", "fsp", "posix"];
const LOOKUPS: &str = "find lookup exists read remove unlink delete where by";

/// A doubt, if the edit turns a sound result into another, and something is stored or looked for under that.
pub fn changed_by(goal: &Goal) -> Option<String> {
    let was_sound = |case: &&Case| {
        case.buggy.as_ref().and_then(|it| it.value()).is_some_and(|result| result.is_string() && !is_garbage(result))
    };
    let case = goal.cases.iter().find(was_sound)?;
    // A day or an amount is compared for what it means, and a name for how it is spelt.
    let is_name = case.world.is_empty() && case.args.first().is_some_and(|first| first.is_string());
    let destinations = goal.original.candidate.destinations(&goal.original.project);
    destinations.into_iter().find_map(|(destination, place)| {
        let use_of_it = match destination {
            Destination::Name(name) if words_of(&name).iter().any(|word| word == "key") && name != "key" => {
                format!("is a key, by the name `{name}`")
            }
            Destination::Argument { callee, position } if looks_up(&callee, position) => format!("goes to `{callee}`"),
            Destination::Comparison if is_name => "is compared with another value".into(),
            _ => return None,
        };
        Some(format!(
            "its result {use_of_it} at {place}, so what is kept under an earlier result may not be found again"
        ))
    })
}

fn looks_up(callee: &str, position: usize) -> bool {
    let (owner, method) = callee.rsplit_once('.').unwrap_or(("", callee));
    let has_word = |name: &str, list: &str| words_of(name).iter().any(|word| list.split(' ').any(|it| it == word));
    position == 0 && has_word(callee, STORES)
        || OWNERS_OF_PATHS.contains(&owner)
        || callee == "join"
        || has_word(method, LOOKUPS) && !method.ends_with("Child")
}
