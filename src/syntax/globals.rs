//! What the names of the language and its hosts mean to a slice.

use std::sync::LazyLock;

use regex::Regex;

#[derive(PartialEq, Eq)]
pub enum Global {
    /// Part of the language, or a pure host API that isolates have.
    Supplied,
    /// A capability of Node, or syntax that needs a compiler or a loader.
    Denied,
    /// A browser has it and Node does not.
    Browser,
    Unknown,
}

pub fn classify(name: &str) -> Global {
    #[rustfmt::skip]
    return match name {
        "undefined" | "NaN" | "Infinity" | "globalThis" | "global" | "Object" | "Array" | "String" | "Number" | "Boolean"
        | "Symbol" | "BigInt" | "Function" | "Math" | "JSON" | "Date" | "RegExp" | "Map" | "Set" | "WeakMap" | "WeakSet"
        | "WeakRef" | "FinalizationRegistry" | "Promise" | "Proxy" | "Reflect" | "Intl" | "Iterator" | "Atomics" | "Error"
        | "TypeError" | "RangeError" | "SyntaxError" | "ReferenceError" | "URIError" | "EvalError" | "AggregateError"
        | "ArrayBuffer" | "SharedArrayBuffer" | "DataView" | "Int8Array" | "Uint8Array" | "Uint8ClampedArray"
        | "Int16Array" | "Uint16Array" | "Int32Array" | "Uint32Array" | "Float16Array" | "Float32Array" | "Float64Array"
        | "BigInt64Array" | "BigUint64Array" | "parseInt" | "parseFloat" | "isNaN" | "isFinite" | "encodeURI"
        | "decodeURI" | "encodeURIComponent" | "decodeURIComponent" | "escape" | "unescape" | "console" | "WebAssembly"
        | "URL" | "URLSearchParams" | "TextEncoder" | "TextDecoder" | "Buffer" | "atob" | "btoa" | "structuredClone"
        | "setTimeout" | "setInterval" | "setImmediate" | "clearTimeout" | "clearInterval" | "clearImmediate"
        | "queueMicrotask" => Global::Supplied,
        "process" | "require" | "__dirname" | "__filename" | "fetch" | "crypto" | "performance" | "navigator" | "eval"
        | "import.meta" | "import()" | "JSX" => Global::Denied,
        "window" | "self" | "document" | "location" | "history" | "localStorage" | "sessionStorage" | "XMLHttpRequest"
        | "DOMParser" | "Deno" | "Bun" | "getComputedStyle" | "matchMedia" | "getSelection" | "screen" | "visualViewport"
        | "HTMLElement" | "ResizeObserver" | "IntersectionObserver" | "MutationObserver" => Global::Browser,
        _ => Global::Unknown,
    };
}

/// Whether `window.name` is just the global of that name, as timers are, and so says nothing about the world.
pub fn is_same_on_window(name: &str) -> bool {
    let only_node_has = matches!(name, "global" | "Buffer" | "setImmediate" | "clearImmediate");
    classify(name) == Global::Supplied && !only_node_has && name != "globalThis"
}

/// The globals that a case's world can give. js/modules.js lists them too.
pub const OF_A_WORLD: [&str; 8] =
    ["process", "import.meta", "window", "self", "location", "navigator", "localStorage", "sessionStorage"];

/// Whether code names a host API, or something that needs locale or Unicode tables.
pub fn may_load_lazily(code: &str) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"Intl|[lL]ocale|Date|normalize|\\[pP]\{|URL|Text(?:En|De)coder|Buffer|atob|btoa|structuredClone")
            .expect("a valid pattern")
    });
    NAMES.is_match(code)
}

/// Methods of strings, numbers and arrays that utilities are chained from.
pub fn is_built_in_method(name: &str) -> bool {
    is_string_member(name) || is_array_member(name) || is_number_member(name)
}

pub fn is_string_member(name: &str) -> bool {
    #[rustfmt::skip]
    return matches!(name,
        "length" | "at" | "charAt" | "charCodeAt" | "codePointAt" | "concat" | "endsWith" | "includes" | "indexOf"
        | "lastIndexOf" | "localeCompare" | "match" | "matchAll" | "normalize" | "padEnd" | "padStart" | "repeat"
        | "replace" | "replaceAll" | "search" | "slice" | "split" | "startsWith" | "substr" | "substring"
        | "toLocaleLowerCase" | "toLocaleUpperCase" | "toLowerCase" | "toUpperCase" | "toString" | "toWellFormed" | "trim"
        | "trimEnd" | "trimStart" | "trimLeft" | "trimRight" | "valueOf");
}

pub fn is_number_member(name: &str) -> bool {
    matches!(name, "toFixed" | "toPrecision" | "toExponential" | "toLocaleString" | "toString" | "valueOf")
}

/// What applications call the function that looks up a text in the user's language.
pub fn is_translator_name(name: &str) -> bool {
    matches!(name, "t" | "$t" | "tc" | "$tc" | "$_" | "__" | "$translate" | "gettext")
}

/// What a date has a getter and a setter for.
pub const DATE_PARTS: [&str; 9] =
    ["FullYear", "Month", "Date", "Day", "Hours", "Minutes", "Seconds", "Milliseconds", "Time"];

pub fn is_date_method(name: &str) -> bool {
    let part = name.strip_prefix("get").or(name.strip_prefix("set")).map(|part| part.trim_start_matches("UTC"));
    #[rustfmt::skip]
    return match part {
        Some(part) => DATE_PARTS.contains(&part) || part == "TimezoneOffset",
        None => matches!(name,
            "toISOString" | "toJSON" | "toDateString" | "toTimeString" | "toUTCString" | "toLocaleDateString"
            | "toLocaleTimeString"),
    };
}

pub fn is_array_member(name: &str) -> bool {
    #[rustfmt::skip]
    return is_iterating_method(name) || is_mutating_method(name) || matches!(name,
        "length" | "at" | "concat" | "entries" | "flat" | "includes" | "indexOf" | "join" | "keys" | "lastIndexOf"
        | "slice" | "toReversed" | "toSorted" | "toSpliced" | "toString" | "values" | "with");
}

/// Methods that call their callback before they return.
pub fn is_iterating_method(name: &str) -> bool {
    #[rustfmt::skip]
    return matches!(name,
        "forEach" | "map" | "flatMap" | "filter" | "reduce" | "reduceRight" | "some" | "every" | "find" | "findIndex"
        | "findLast" | "findLastIndex" | "sort" | "replace" | "replaceAll" | "from" | "each" | "forOwn" | "times");
}

pub fn is_mutating_method(name: &str) -> bool {
    const PARTS_OF_A_DATE: [&str; 8] =
        ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds", "Time"];
    let part = name.strip_prefix("setUTC").or(name.strip_prefix("set"));
    #[rustfmt::skip]
    return part.is_some_and(|part| PARTS_OF_A_DATE.contains(&part)) || matches!(name,
        "push" | "pop" | "shift" | "unshift" | "splice" | "sort" | "reverse" | "fill" | "copyWithin" | "set" | "add"
        | "delete" | "clear");
}

/// The script of `js/host` that stands in for one of Node's modules.
pub fn host_module(specifier: &str) -> Option<&'static str> {
    match specifier.strip_prefix("node:").unwrap_or(specifier) {
        "url" => Some("node-url"),
        "path/posix" => Some("path"),
        builtin => {
            ["assert", "buffer", "net", "os", "path", "querystring", "util"].into_iter().find(|name| *name == builtin)
        }
    }
}
