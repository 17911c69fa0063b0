//! The pure host APIs: the scripts of `js/host`, and the operations in Rust that they call.

use deno_core::v8;

/// The script that is the body of a host module.
pub(super) fn source(name: &str) -> Option<&'static str> {
    match name {
        "freeze" => Some(include_str!("../../js/host/freeze.js")),
        _ => None,
    }
}

/// The host module that stands in for one of Node's, named without `node:`.
pub fn stand_in(_builtin: &str) -> Option<&'static str> {
    None
}

/// What `native(operation, argument)` returns to a host script; an error is thrown as a `TypeError`.
pub(super) fn operate<'s>(
    _scope: &mut v8::PinScope<'s, '_>,
    operation: &str,
    _argument: v8::Local<'s, v8::Value>,
) -> anyhow::Result<v8::Local<'s, v8::Value>> {
    anyhow::bail!("no operation is called {operation}")
}
