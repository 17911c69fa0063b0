//! Filters and pages the long list in a command's JSON result. Whatever it leaves out is counted in `page`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use clap::Args;
use globset::{Glob, GlobMatcher};
use serde::Serialize;
use serde_json::Value;

use super::{Common, answer};
use crate::error::Code;

/// A result's main list is the first of these that it has.
const MAIN_LISTS: [&str; 4] = [PROBES, "findings", "candidates", "groups"];
const PROBES: &str = "probes";

/// A run's report grows with every search, to tens of megabytes, so it alone is paged unasked.
const PROBES_IN_A_REPORT: usize = 500;

// No doc comments on these two: they would replace the help of the command.
#[derive(Args)]
#[group(skip)]
pub struct Paged<R: Args> {
    #[command(flatten)]
    pub request: R,
    #[command(flatten)]
    pub paging: Paging,
}

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Long lists in JSON")]
pub struct Paging {
    /// Keep the entries whose field matches a pattern, or with != does not; may be repeated
    #[arg(long = "where", value_name = "FIELD=GLOB", value_parser = Condition::parse)]
    conditions: Vec<Condition>,
    /// Keep only these fields of each entry
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    fields: Vec<String>,
    /// Print at most N entries, or `all` [default: all; for report, 500 probes or as many as have the bug]
    #[arg(long, value_name = "N", value_parser = page_size)]
    page_size: Option<usize>,
    /// Skip the first N entries
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
    /// The list to work on, such as plans or summary.notRun [default: probes, findings, candidates or groups]
    #[arg(long, value_name = "NAME")]
    list: Option<String>,
    #[arg(skip)]
    is_of_report: bool,
}

#[derive(Clone)]
struct Condition {
    /// With dots between the names of nested fields.
    field: String,
    pattern: GlobMatcher,
    must_match: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    list: String,
    total: usize,
    /// The entries that meet the conditions. Offsets count only these.
    matching: usize,
    offset: usize,
    count: usize,
    /// `None` on the last page.
    next_offset: Option<usize>,
}

impl Paging {
    pub fn of_report(self) -> Paging {
        Paging { is_of_report: true, ..self }
    }

    /// Runs a command, and pages its result even if an error came after that.
    pub fn around<T>(&self, common: &Common, command: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_asked_for() && !common.wants_json() {
            let cause = "--where, --fields, --page-size, --offset and --list work only on JSON output";
            return Err(Code::InvalidRequest.advise(cause, "add --format json"));
        }
        let outcome = command();
        if self.is_asked_for() || self.is_of_report && common.wants_json() {
            answer::change(|result| self.apply(result))?;
        }
        outcome
    }

    fn is_asked_for(&self) -> bool {
        let Paging { conditions, fields, page_size, offset, list, .. } = self;
        !conditions.is_empty() || !fields.is_empty() || page_size.is_some() || offset.is_some() || list.is_some()
    }

    fn apply(&self, result: &mut Value) -> Result<()> {
        if !self.is_asked_for() && result[PROBES].as_array().is_none_or(|all| all.len() <= self.size(PROBES, all)) {
            return Ok(());
        }
        let list = self.list_in(result)?;
        let pointer = format!("/{}", list.replace('.', "/"));
        let entries = result.pointer_mut(&pointer).and_then(Value::as_array_mut).context("the list is gone")?;
        let page = self.cut(list, entries)?;
        if let Some(next) = page.next_offset.filter(|_| self.page_size.is_none()) {
            let Page { count, matching, list, .. } = &page;
            eprintln!(
                "This is {count} of {matching} {list}. --offset {next} prints the next, and --page-size all every one."
            );
        }
        result["page"] = serde_json::to_value(page)?;
        Ok(())
    }

    fn list_in(&self, result: &Value) -> Result<String> {
        let lists = lists_in(result);
        let main = || MAIN_LISTS.into_iter().find(|name| result[name].is_array());
        let name = self.list.as_deref().or_else(main).unwrap_or(PROBES);
        if !lists.iter().any(|list| list == name) {
            let hint = format!("give --list one of {}", lists.join(", "));
            return Err(Code::InvalidRequest.offer(format!("the result has no list `{name}`"), hint, lists));
        }
        Ok(name.into())
    }

    fn cut(&self, list: String, entries: &mut Vec<Value>) -> Result<Page> {
        self.check_fields(&list, entries)?;
        let total = entries.len();
        entries.retain(|entry| self.conditions.iter().all(|condition| condition.holds_for(entry)));
        let (matching, offset) = (entries.len(), self.offset.unwrap_or_default());
        entries.drain(..offset.min(matching));
        let size = self.size(&list, entries);
        entries.truncate(size);
        if !self.fields.is_empty() {
            let objects = entries.iter_mut().filter_map(Value::as_object_mut);
            objects.for_each(|entry| entry.retain(|name, _| self.fields.contains(name)));
        }
        let count = entries.len();
        Ok(Page {
            list,
            total,
            matching,
            offset,
            count,
            next_offset: Some(offset + count).filter(|next| *next < matching),
        })
    }

    /// A page that nobody asked for never leaves out a function that has the bug.
    fn size(&self, list: &str, entries: &[Value]) -> usize {
        match self.page_size {
            Some(size) => size,
            None if self.is_of_report && list == PROBES => {
                let last_finding = entries.iter().rposition(|probe| probe["verdict"] == "reproduced");
                last_finding.map_or(0, |index| index + 1).max(PROBES_IN_A_REPORT)
            }
            None => usize::MAX,
        }
    }

    /// A misspelt field would match nothing, which looks like a clean result.
    fn check_fields(&self, list: &str, entries: &[Value]) -> Result<()> {
        let known: BTreeSet<&String> = entries.iter().filter_map(Value::as_object).flat_map(|it| it.keys()).collect();
        let is_nowhere = |field: &&String| entries.iter().all(|entry| values_at(entry, field).is_empty());
        let unknown = self.conditions.iter().map(|condition| &condition.field).find(is_nowhere);
        match unknown.or_else(|| self.fields.iter().find(|field| !known.contains(field))) {
            Some(field) if !entries.is_empty() => {
                let known: Vec<String> = known.into_iter().cloned().collect();
                let hint = format!("the fields are {}", known.join(", "));
                Err(Code::InvalidRequest.offer(format!("no entry of `{list}` has the field `{field}`"), hint, known))
            }
            _ => Ok(()),
        }
    }
}

impl Condition {
    fn parse(text: &str) -> Result<Condition> {
        let (left, pattern) =
            text.split_once('=').context("write FIELD=GLOB or FIELD!=GLOB, as in verdict=reproduced")?;
        let field = left.strip_suffix('!').unwrap_or(left);
        Ok(Condition { field: field.into(), pattern: Glob::new(pattern)?.compile_matcher(), must_match: field == left })
    }

    fn holds_for(&self, entry: &Value) -> bool {
        let matches = |value: &Value| match value {
            Value::String(text) => self.pattern.is_match(text),
            other => self.pattern.is_match(other.to_string()),
        };
        values_at(entry, &self.field).into_iter().any(matches) == self.must_match
    }
}

fn page_size(text: &str) -> Result<usize> {
    if text == "all" { Ok(usize::MAX) } else { text.parse().ok().context("give a number, or `all`") }
}

/// Where the path meets a list, it goes on in each item.
fn values_at<'a>(entry: &'a Value, path: &str) -> Vec<&'a Value> {
    let items = |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    path.split('.').fold(vec![entry], |found, name| {
        found.into_iter().filter_map(|value| value.get(name)).flat_map(items).collect()
    })
}

/// The dotted paths of the lists that lie in no other list.
fn lists_in(value: &Value) -> Vec<String> {
    let of_field = |(name, field): (&String, &Value)| match field {
        Value::Array(_) => vec![name.clone()],
        _ => lists_in(field).iter().map(|inner| format!("{name}.{inner}")).collect(),
    };
    value.as_object().into_iter().flatten().flat_map(of_field).collect()
}
