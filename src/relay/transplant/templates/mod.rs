//! Searches for a small edit to a copy that is built in its own way.
//!
//! The fix is taken apart into *ingredients*, such as a call around a value, a guard or a bound. Each is written at
//! every place of the copy where it could belong, and they are tried alone and together, the smallest edit first.

mod bounds;
mod characters;
mod cuts;
mod dates;
mod endings;
mod guards;
mod mutations;
mod options;
mod padding;
mod prefixes;
mod quantities;
mod reorder;
mod repeats;
mod rounding;
mod statements;
mod thresholds;
mod variables;
mod wrappers;
pub mod writing;

use super::changes::FixChange;
use super::edit::{Edit, is_same_change, settle};
use super::placement::{Approach, Placement, Transplant};

/// A larger commit is searched by the first of its ingredients.
const MOST_INGREDIENTS: usize = 12;

/// How many ingredients are tried together, and how many recipes are followed in all.
const MOST_TOGETHER: usize = 4;
const MOST_RECIPES: usize = 240;

/// That the copy needs one more ingredient is as unlikely as that one belongs so many places further down its list.
const UNLIKELIHOOD_OF_ONE_MORE: usize = 3;

const WHOLE_CHARACTERS: &str = "stopped the cut from splitting a character, as the fix does";

struct Ingredient {
    /// For people: a clause in the past tense.
    description: &'static str,
    /// The likeliest first, each with its cost: its size, or more than the cost of the one before it.
    ways: Vec<(usize, Placement)>,
}

/// One way of each of some ingredients.
pub struct Recipe {
    pub cost: usize,
    pub clauses: Vec<&'static str>,
    pub placement: Placement,
}

/// The cheapest first.
pub fn recipes(transplant: Transplant, changes: &[FixChange]) -> Vec<Recipe> {
    // A constant that the fix declares for one use is written out, which keeps the edit in one place.
    let ingredients = Transplant { approach: Approach::Inlining, ..transplant }.ingredients(changes);
    // Each is a cost, and the ingredients that make it up with the index of the way of each.
    let mut choices: Vec<(usize, Vec<(&Ingredient, usize)>)> = vec![(0, Vec::new())];
    for ingredient in &ingredients {
        for (cost, picks) in choices.clone().into_iter().filter(|choice| choice.1.len() < MOST_TOGETHER) {
            let ways = ingredient.ways.iter().enumerate();
            choices.extend(ways.map(|(index, way)| (cost + way.0, [&picks[..], &[(ingredient, index)]].concat())));
        }
        // Unlikely ways go first, however small: a large way may be the only right one.
        choices.sort_by_key(|(_, picks)| picks.iter().map(|pick| pick.1 + UNLIKELIHOOD_OF_ONE_MORE).sum::<usize>());
        choices.truncate(MOST_RECIPES);
    }
    choices.sort_by_key(|choice| choice.0);
    let follow = |(cost, picks): (usize, Vec<(&Ingredient, usize)>)| {
        let mut clauses: Vec<&str> = picks.iter().map(|pick| pick.0.description).collect();
        clauses.dedup();
        let placement = picks.iter().map(|&(ingredient, way)| ingredient.ways[way].1.clone()).collect();
        Recipe { cost, clauses, placement }
    };
    choices.into_iter().map(follow).collect()
}

/// What is tried before the source's own change, since it suits this copy better.
pub fn favourites(transplant: Transplant) -> Vec<Recipe> {
    let transplant = Transplant { approach: Approach::Inlining, ..transplant };
    let ways = transplant.weighed(transplant.cut_whole_characters());
    ways.into_iter().map(|placement| Recipe { cost: 0, clauses: vec![WHOLE_CHARACTERS], placement }).collect()
}

impl Transplant<'_> {
    fn ingredients(&self, changes: &[FixChange]) -> Vec<Ingredient> {
        let mut found: Vec<(&str, Vec<Placement>)> = vec![
            ("changed the copy's list of alternatives as the fix does", self.carry_choices()),
            (
                "added the fix's alternative to the copy's list, and an older one that it lacked",
                self.complete_choices(),
            ),
            ("added items to the copy's list, as the fix does", self.extend_scales()),
            ("kept an index within the bounds of the copy's list", self.bound_indexes()),
            ("rounded a value before splitting it into units, not after", self.round_once()),
            ("lowered a threshold to allow for rounding", self.move_thresholds()),
            (WHOLE_CHARACTERS, self.use_characters()),
            ("read the date in the time zone that the fix uses", self.change_zone()),
            ("made a word's ending depend on the number before it", self.vary_endings()),
            ("collapsed repeated separators into one", self.collapse_repeats()),
            ("reordered the copy's calls as the fix does", self.reorder_calls()),
            ("moved one of the copy's steps to the start or the end", self.reorder_steps()),
            ("dropped an operation, as the fix does", self.drop_operations()),
            ("moved a limit by one, as the fix does", self.shift_limits()),
            ("changed a comparison, as the fix does", self.compare_anew()),
            ("put the fix's sign or prefix in front of the copy's text", self.place_prefixes()),
            ("replaced every match, not only the first", self.replace_every_match()),
            ("padded a number with leading zeros", self.pad_remainders()),
        ];
        let several = [
            ("added the fix's condition as a guard", self.place_guards()),
            ("wrapped a value in the call or operator that the fix adds", self.place_wrappers()),
            ("applied the fix's new statement to the copy's variable", self.place_statements()),
            ("added the fix's new option to the copy's call", self.place_options()),
            ("made a part of the original fix with the copy's own names and style", self.place_rewrites(changes)),
        ];
        for (description, each) in several {
            found.extend(each.into_iter().map(|ways| (description, ways)));
        }
        let mut seen = Vec::new();
        let mut ingredients = Vec::new();
        for (description, all) in found {
            let mut ways: Vec<(usize, Placement)> = Vec::new();
            for way in self.weighed(all) {
                let Some(edits) = settle(way.edits.clone()) else { continue };
                if !seen.iter().any(|known: &Vec<Edit>| is_same_change(known, &edits)) {
                    ways.push((self.size(&edits).max(ways.last().map_or(0, |last| last.0 + 1)), way));
                    seen.push(edits);
                }
            }
            if !ways.is_empty() && ingredients.len() < MOST_INGREDIENTS {
                ingredients.push(Ingredient { description, ways });
            }
        }
        ingredients
    }

    /// For each change that stands alone and does more than add code, its places in the copy, so that it can go with other ingredients.
    fn place_rewrites(&self, changes: &[FixChange]) -> Vec<Vec<Placement>> {
        let place = |change: &FixChange| {
            let mut ways = [self.place(change), self.place_loosely(change)].concat();
            ways.retain(|way| !way.is_lossy && !self.brings_old_code(&way.edits));
            ways
        };
        changes
            .iter()
            .filter(|change| !self.only_adds(change) && self.new_variables(change).is_empty())
            .map(place)
            .collect()
    }
    /// Whether it is a new statement or a wrapper, which the templates place.
    fn only_adds(&self, change: &FixChange) -> bool {
        match change {
            FixChange::Relabel { .. } => false,
            FixChange::Replace { old, core, .. } => core.is_some_and(|core| core.0 == *old),
            FixChange::Splice { old, new, .. } => old.is_empty() && new.iter().all(|&id| self.after.is_statement(id)),
        }
    }
}

/// Each way alone, and then all of them together.
fn each_and_all(mut ways: Vec<Placement>) -> Vec<Placement> {
    if ways.len() > 1 {
        ways.push(ways.iter().cloned().collect());
    }
    ways
}
