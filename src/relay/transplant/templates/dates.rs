//! Carries a change of time zone to a copy that reads other parts of a date, or reads them in another way.

use super::each_and_all;
use super::writing::{Envelope, RECEIVER};
use crate::relay::transplant::placement::{Placement, Transplant};
use crate::relay::transplant::tree::{CodeTree, NodeId, Syntax};

/// What `Date` has a getter and a setter for, both in local time and in UTC.
const PARTS: [&str; 8] = ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds"];

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    Local,
    Utc,
}

impl CodeTree {
    /// The zone in which a method reads or sets a part of a date.
    fn accessor_zone(&self, id: NodeId) -> Option<Zone> {
        let name = Some(&self[id].label).filter(|_| self[id].kind == Syntax::Method)?;
        let part = name.strip_prefix("get").or(name.strip_prefix("set"))?;
        PARTS
            .contains(&part.trim_start_matches("UTC"))
            .then(|| if part.starts_with("UTC") { Zone::Utc } else { Zone::Local })
    }

    fn is_iso_string(&self, id: NodeId) -> bool {
        self[id].kind == Syntax::Method && matches!(&*self[id].label, "toISOString" | "toJSON")
    }

    fn names_utc(&self, id: NodeId) -> bool {
        self[id].kind == Syntax::Text && self[id].label == "UTC"
    }

    /// How many more of its calls go by local time than by UTC.
    fn local_lead(&self) -> i32 {
        let lead = |id: NodeId| match (self.accessor_zone(id), self.operation(id)) {
            (Some(Zone::Local), _) | (_, "getTimezoneOffset" | "toLocaleDateString") => 1,
            (Some(Zone::Utc), _) => -1,
            _ => -i32::from(self.is_iso_string(id) || self.names_utc(id)),
        };
        (1..self.nodes.len()).map(lead).sum()
    }
}

impl Transplant<'_> {
    pub(super) fn change_zone(&self) -> Vec<Placement> {
        let (before, copy) = (self.before, self.copy);
        let nodes = || 1..copy.nodes.len();
        let used_utc =
            (1..before.nodes.len()).any(|id| before.is_iso_string(id) || before.accessor_zone(id) == Some(Zone::Utc));
        let uses_utc = (1..self.after.nodes.len())
            .any(|id| self.after.accessor_zone(id) == Some(Zone::Utc) || self.after.names_utc(id));
        let left = match self.after.local_lead() - before.local_lead() {
            1.. if used_utc => Zone::Utc,
            ..=-1 if uses_utc => Zone::Local,
            _ => return Vec::new(),
        };
        let rename = |id: NodeId| {
            let (verb, part) = copy[id].label.split_at("get".len());
            let part = if left == Zone::Utc { part.replace("UTC", "") } else { format!("UTC{part}") };
            self.put(id, copy[id].mark, format!("{verb}{part}"))
        };
        let renamed: Placement = nodes().filter(|&id| copy.accessor_zone(id) == Some(left)).map(rename).collect();
        let strings = nodes().filter(|&id| left == Zone::Utc && copy.is_iso_string(id));
        let mut ways = each_and_all(strings.filter_map(|call| self.shift_to_local(copy[call].children[0])).collect());
        ways.insert(0, renamed);
        ways
    }

    /// Moves a date by its offset, so that its ISO string has the local time, whichever part the copy cuts from it.
    fn shift_to_local(&self, date: NodeId) -> Option<Placement> {
        let copy = self.copy;
        let shifted = |name: &str| format!("new Date({name}.getTime() - {name}.getTimezoneOffset() * 60000)");
        let is_named = matches!(copy[date].kind, Syntax::Name | Syntax::Member);
        let statement = copy.statements_before(date).pop().filter(|&id| !is_named && !copy.parent(id).is_implicit);
        match statement.filter(|&statement| copy.is_always_reached(date, statement)) {
            Some(statement) => {
                let name = self.unused_name("date");
                let declaration = self.declare_constant(&name, copy.text(date), statement)?;
                Some(declaration.and(self.put(date, copy[date].range, shifted(&name))))
            }
            None if copy.text(date) == "new Date()" => {
                Some(self.put(date, copy[date].range, "new Date(Date.now() - new Date().getTimezoneOffset() * 60000)"))
            }
            None => {
                let offset = format!(".getTime() - {}.getTimezoneOffset() * 60000)", self.operand(date, RECEIVER));
                let way =
                    self.surround_all(&[date], &Envelope { needs: RECEIVER, ..Envelope::call("new Date(", offset) })?;
                Some(Placement { is_clumsy: !is_named, ..way })
            }
        }
    }
}
