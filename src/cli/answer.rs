//! The one JSON value that a command prints. It is held until the command ends, so that it can be paged, and so that
//! a late error joins it instead of following it.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::common::write_out;
use crate::error::Advice;
use crate::text::inert_json;

/// As text, since most answers are printed as they are.
static HELD: Mutex<Option<String>> = Mutex::new(None);

/// Prints a result when the command ends.
pub fn print_json(result: &impl Serialize) -> Result<()> {
    swap(Some(serde_json::to_string_pretty(result)?)).map_or(Ok(()), |earlier| write(&earlier))
}

/// Changes the result, if there is one. If the change fails, no result is printed.
pub fn change(change: impl FnOnce(&mut Value) -> Result<()>) -> Result<()> {
    let Some(mut result) = take()? else { return Ok(()) };
    change(&mut result)?;
    print_json(&result)
}

/// Prints the result. An error is the whole answer, or a field of the result that came before it.
pub fn finish(error: Option<&Advice>) -> Result<()> {
    if let Some(error) = error {
        let mut answer = take()?.filter(Value::is_object).unwrap_or_else(|| json!({}));
        answer["error"] = error.to_json();
        print_json(&answer)?;
    }
    swap(None).map_or(Ok(()), |held| write(&held))
}

fn take() -> Result<Option<Value>> {
    let Some(held) = swap(None) else { return Ok(None) };
    let mut json = serde_json::Deserializer::from_str(&held);
    // It is our own text, and the values in it have a limit of their own.
    json.disable_recursion_limit();
    Ok(Some(Value::deserialize(&mut json)?))
}

fn swap(new: Option<String>) -> Option<String> {
    std::mem::replace(&mut *HELD.lock().unwrap_or_else(PoisonError::into_inner), new)
}

fn write(json: &str) -> Result<()> {
    write_out(&inert_json(json))
}
