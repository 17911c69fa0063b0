//! The pure host APIs: the scripts of `js/host`, and the operations in Rust that they call.

mod address;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use deno_core::serde_v8::{self, JsBuffer, ToJsBuffer};
use deno_core::v8;
use encoding_rs::Encoding;
use url::form_urlencoded;

/// The body of a function that returns a host module. The scripts are written as modules for the linters' sake.
pub(super) fn source(name: &str) -> Option<String> {
    macro_rules! scripts {
        ($($name:literal)*) => {
            match name {
                $($name => include_str!(concat!("../../../js/host/", $name, ".js")),)*
                _ => return None,
            }
        };
    }
    let script = scripts!(
        "assert" "buffer" "clone" "codecs" "encoding" "equal" "freeze" "inspect" "long-lists" "net" "node-url" "numbers"
        "os" "path" "querystring" "support" "surroundings" "url" "util"
    );
    Some(script.replacen("\nexport default ", "\nreturn ", 1))
}

/// What `native(operation, argument)` returns to a host script; an error is thrown as a `TypeError`.
pub(super) fn operate<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    operation: &str,
    argument: v8::Local<'s, v8::Value>,
) -> Result<v8::Local<'s, v8::Value>> {
    macro_rules! answer {
        ($pattern:pat, $type:ty => $result:expr) => {{
            let $pattern: $type = serde_v8::from_v8(scope, argument)?;
            serde_v8::to_v8(scope, $result)?
        }};
    }
    type Decoding = (String, JsBuffer, bool);
    Ok(match operation {
        "kind" => serde_v8::to_v8(scope, kind_of(&argument))?,
        "encodeUtf8" => answer!(text, String => ToJsBuffer::from(text.into_bytes())),
        "encodingName" => answer!(label, String => {
            Encoding::for_label_no_replacement(label.as_bytes()).map(|encoding| encoding.name().to_lowercase())
        }),
        "decode" => answer!((name, bytes, is_fatal), Decoding => decode(&name, &bytes, is_fatal, true)?),
        "decodeStart" => answer!((name, bytes, is_fatal), Decoding => decode(&name, &bytes, is_fatal, false)?),
        "decodeLatin1" => answer!(bytes, JsBuffer => encoding_rs::mem::decode_latin1(&bytes)),
        "encodeBase64" => answer!(bytes, JsBuffer => STANDARD.encode(&*bytes)),
        "decodeBase64" => answer!(digits, String => {
            let lenient = NO_PAD.with_decode_allow_trailing_bits(true);
            ToJsBuffer::from(GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(digits)?)
        }),
        "parseQuery" => answer!(query, String => form_urlencoded::parse(query.as_bytes()).collect::<Vec<_>>()),
        "formatQuery" => answer!(pairs, Vec<(String, String)> => {
            form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
        }),
        "parseUrl" => answer!((input, base), (String, Option<String>) => address::parse(&input, base.as_deref())),
        "changeUrl" => answer!((href, part, value), (String, String, String) => address::change(&href, &part, &value)),
        _ => bail!("no operation is called {operation}"),
    })
}

/// `None` if the bytes are malformed and that is fatal. Unless they are the last, a split character is held back.
fn decode(encoding: &str, bytes: &[u8], is_fatal: bool, is_last: bool) -> Result<Option<String>> {
    let encoding = Encoding::for_label(encoding.as_bytes()).context("unknown encoding")?;
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).context("too many bytes")?);
    let (_, _, is_malformed) = decoder.decode_to_string(bytes, &mut text, is_last);
    Ok((!(is_fatal && is_malformed)).then_some(text))
}

/// What a value really is, whatever its prototype says, named as in `util.types`.
fn kind_of(value: &v8::Value) -> &'static str {
    type Test = fn(&v8::Value) -> bool;
    const KINDS: &[(Test, &str)] = &[
        (v8::Value::is_proxy, "Proxy"),
        (v8::Value::is_function, "Function"),
        (v8::Value::is_array, "Array"),
        (v8::Value::is_date, "Date"),
        (v8::Value::is_reg_exp, "RegExp"),
        (v8::Value::is_map, "Map"),
        (v8::Value::is_set, "Set"),
        (v8::Value::is_weak_map, "WeakMap"),
        (v8::Value::is_weak_set, "WeakSet"),
        (v8::Value::is_promise, "Promise"),
        (v8::Value::is_native_error, "NativeError"),
        (v8::Value::is_array_buffer, "ArrayBuffer"),
        (v8::Value::is_shared_array_buffer, "SharedArrayBuffer"),
        (v8::Value::is_data_view, "DataView"),
        (v8::Value::is_typed_array, "TypedArray"),
        (v8::Value::is_string_object, "StringObject"),
        (v8::Value::is_number_object, "NumberObject"),
        (v8::Value::is_boolean_object, "BooleanObject"),
        (v8::Value::is_big_int_object, "BigIntObject"),
        (v8::Value::is_symbol_object, "SymbolObject"),
        (v8::Value::is_arguments_object, "ArgumentsObject"),
        (v8::Value::is_generator_object, "GeneratorObject"),
        (v8::Value::is_map_iterator, "MapIterator"),
        (v8::Value::is_set_iterator, "SetIterator"),
        (v8::Value::is_object, "Object"),
    ];
    KINDS.iter().find(|(test, _)| test(value)).map_or("Primitive", |(_, kind)| kind)
}
