//! One V8 isolate, started from the snapshot, and the calls made in it.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::Mutex;
use std::time::Duration;

use deno_core::v8;
use nix::time::{ClockId, clock_gettime};

use super::protocol::{Batch, Call, Covers, EXIT_MEMORY, Reply, Task, is_scene};
use super::{LOCALE, Outcome, Stop, TIME_ZONE, host, watchdog, worker};

static SNAPSHOT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/snapshot.bin"));

const LARGEST_IDLE_HEAP: usize = 40 << 20;

const MOST_KEPT_COMPILED: usize = 4;

pub fn start_v8() {
    // With atomic loops, `/\s+$/` would be linear here, though it is quadratic in the Node and browsers that users have.
    // The optimiser starts late, or it would compile the harness in every shared isolate, at more cost than gain.
    v8::V8::set_flags_from_string(include_str!("../../js/v8-flags.txt"));
    v8::V8::initialize_platform(v8::new_single_threaded_default_platform(false).make_shared());
    v8::V8::set_entropy_source(entropy);
    v8::V8::initialize();
    v8::icu::set_default_locale(LOCALE);
    assert!(set_time_zone(TIME_ZONE), "ICU knows the time zone");
}

/// The zone belongs to the process, so each task starts from UTC and asks for another if it needs one.
/// Returns whether the zone is known.
pub(super) fn set_time_zone(zone: &str) -> bool {
    static CURRENT: Mutex<String> = Mutex::new(String::new());
    let mut current = CURRENT.lock().unwrap();
    if *current != zone && v8::icu::set_default_time_zone(zone) {
        *current = zone.into();
    }
    *current == zone
}

pub struct Isolate {
    context: v8::Global<v8::Context>,
    load: v8::Global<v8::Function>,
    call: v8::Global<v8::Function>,
    /// By their code. A likely copy is run several times in a row, and other threads' tasks come between.
    lately_compiled: VecDeque<(String, v8::Global<v8::Value>)>,
    // Last, because the handles above must be dropped before it.
    isolate: v8::OwnedIsolate,
}

impl Isolate {
    /// A shared isolate has its built-ins frozen.
    pub fn new(memory_bytes: u64, shared: bool) -> Isolate {
        let params = v8::CreateParams::default()
            .snapshot_blob(SNAPSHOT.into())
            .heap_limits(0, memory_bytes as usize)
            .allow_atomics_wait(false);
        let mut isolate = v8::Isolate::new(params);
        isolate.set_microtasks_policy(v8::MicrotasksPolicy::Explicit);
        isolate.add_near_heap_limit_callback(near_heap_limit, std::ptr::null_mut());
        isolate.set_oom_error_handler(out_of_memory);
        if shared {
            isolate.add_gc_prologue_callback(collecting::<true>, std::ptr::null_mut(), v8::GCType::kGCTypeAll);
            isolate.add_gc_epilogue_callback(collecting::<false>, std::ptr::null_mut(), v8::GCType::kGCTypeAll);
        }
        let (context, [load, call]) = {
            v8::scope!(let scope, &mut isolate);
            let context = v8::Context::new(scope, Default::default());
            let scope = &mut v8::ContextScope::new(scope, context);
            (v8::Global::new(scope, context), take_harness(scope, shared).expect("the snapshot holds the harness"))
        };
        Isolate { context, load, call, lately_compiled: VecDeque::new(), isolate }
    }

    /// Whether what it holds would take little from the memory of later calls.
    pub fn is_small(&mut self) -> bool {
        let heap = self.isolate.get_heap_statistics();
        heap.total_heap_size() + heap.external_memory() < LARGEST_IDLE_HEAP
    }

    /// Replies for each of the task's calls. Returns whether the isolate is fit for more work.
    pub fn run(&mut self, batch: &Batch, task: &Task, reply: &mut dyn FnMut(Reply)) -> bool {
        set_time_zone(TIME_ZONE);
        let handle = self.isolate.thread_safe_handle();
        let budget = Duration::from_micros(task.budget_micros);
        v8::scope!(let scope, &mut self.isolate);
        let context = v8::Local::new(scope, &self.context);
        let scope = &mut v8::ContextScope::new(scope, context);
        let (load, call) = (v8::Local::new(scope, &self.load), v8::Local::new(scope, &self.call));
        let nothing: v8::Local<v8::Value> = v8::undefined(scope).into();
        let output_limit = v8::Integer::new_from_unsigned(scope, batch.output_limit).into();

        let mapping = task.mapping.map_or(Ok(nothing), |mapping| compile(scope, &format!("return ({mapping}\n)"), &[]));
        let known = self.lately_compiled.iter().find(|(code, _)| code == task.code);
        let (is_new, known) = (known.is_none(), known.map(|(_, slice)| v8::Local::new(scope, slice)));
        let [slice, mapping] = match (known.map_or_else(|| compile(scope, task.code, &[]), Ok), mapping) {
            (Ok(slice), Ok(mapping)) => [slice, mapping],
            (Err(error), _) | (_, Err(error)) => {
                let outcome = serde_json::to_string(&Outcome::stopped(Stop::Load, error)).unwrap_or_default();
                reply(Reply { outcome: Ok(&outcome), volatile: false, covers: Covers::RestOfTask });
                return true;
            }
        };

        if is_new && batch.shared && batch.tasks.len() == 1 {
            self.lately_compiled.truncate(MOST_KEPT_COMPILED - 1);
            self.lately_compiled.push_front((task.code.into(), v8::Global::new(scope, slice)));
        }

        let settings = v8::String::new(scope, batch.settings).map_or(nothing, Into::into);
        // Code that will not load in one world may load in another.
        let has_scenes = task.calls.iter().any(|call| is_scene(batch.inputs[call.input as usize]));
        let (mut is_fit, mut is_group_over) = (true, false);
        for &Call { input, starts_group, budget_micros } in &task.calls {
            is_group_over &= !starts_group;
            if is_group_over {
                continue;
            }
            v8::scope!(let scope, scope);
            v8::tc_scope!(let scope, scope);
            let text = batch.inputs[input as usize];
            let input = v8::String::new(scope, text).map_or(nothing, Into::into);
            if starts_group {
                let arguments = [slice, mapping, settings, if is_scene(text) { input } else { nothing }];
                let failure =
                    watchdog::guard(&handle, budget, || text_of(load.call(scope, nothing, &arguments), scope));
                if failure != Ok(None) {
                    let outcome =
                        failure.as_ref().map(|text| text.as_deref().unwrap_or_default()).map_err(|stop| *stop);
                    if has_scenes && outcome.is_ok() {
                        reply(Reply { outcome, volatile: false, covers: Covers::RestOfGroup });
                        is_group_over = true;
                        continue;
                    }
                    reply(Reply { outcome, volatile: false, covers: Covers::RestOfTask });
                    return is_fit && outcome != Err(Stop::Memory);
                }
            }
            let answer = watchdog::guard(&handle, budget_micros.map_or(budget, Duration::from_micros), || {
                let answer = text_of(call.call(scope, nothing, &[input, output_limit]), scope);
                // Left in the queue, these jobs would run in the next call's time.
                scope.perform_microtask_checkpoint();
                answer
            });
            match answer.and_then(|answer| answer.ok_or(Stop::Crash)) {
                Ok(text) => {
                    reply(Reply { outcome: Ok(&text[1..]), volatile: text.starts_with('v'), covers: Covers::Call })
                }
                Err(limit) => {
                    is_fit &= limit != Stop::Memory;
                    let _ = watchdog::guard(&handle, budget, || scope.perform_microtask_checkpoint());
                    reply(Reply { outcome: Err(limit), volatile: false, covers: Covers::RestOfGroup });
                    is_group_over = true;
                }
            }
        }
        is_fit
    }
}

/// Seeds `Math.random`. By itself V8 would read /dev/urandom for every isolate.
fn entropy(bytes: &mut [u8]) -> bool {
    fastrand::fill(bytes);
    true
}

fn take_harness(scope: &mut v8::PinScope, shared: bool) -> Option<[v8::Global<v8::Function>; 2]> {
    let global = scope.get_current_context().global(scope);
    let name = v8::String::new(scope, "fixrelay")?;
    let enter = global.get(scope, name.into())?.try_cast::<v8::Function>().ok()?;
    let arguments = [v8::Function::new(scope, native)?.into(), v8::Boolean::new(scope, shared).into()];
    let functions = enter.call(scope, global.into(), &arguments)?.try_cast::<v8::Array>().ok()?;
    let function = |index| {
        let function = functions.get_index(scope, index)?.try_cast::<v8::Function>().ok()?;
        Some(v8::Global::new(scope, function))
    };
    Some([function(0)?, function(1)?])
}

fn text_of(value: Option<v8::Local<v8::Value>>, scope: &v8::PinScope) -> Option<String> {
    Some(value?.try_cast::<v8::String>().ok()?.to_rust_string_lossy(scope))
}

/// Compiles the body of a function, or gives the syntax error.
fn compile<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    body: &str,
    parameters: &[&str],
) -> Result<v8::Local<'s, v8::Value>, String> {
    use v8::script_compiler::{CompileOptions, NoCacheReason, Source, compile_function};
    v8::tc_scope!(let scope, scope);
    let parameters: Vec<_> = parameters.iter().filter_map(|name| v8::String::new(scope, name)).collect();
    let source = &mut Source::new(v8::String::new(scope, body).ok_or("the code is too long")?, None);
    match compile_function(scope, source, &parameters, &[], CompileOptions::NoCompileOptions, NoCacheReason::NoReason) {
        Some(function) => Ok(function.into()),
        None => Err(scope.exception().map(|error| error.to_rust_string_lossy(scope)).unwrap_or_default()),
    }
}

/// The only way out of the isolate. The harness keeps it from guest code.
fn native<'s>(
    scope: &mut v8::PinScope<'s, '_>,
    arguments: v8::FunctionCallbackArguments<'s>,
    mut result: v8::ReturnValue,
) {
    let argument = arguments.get(1);
    let value = match arguments.get(0).to_rust_string_lossy(scope).as_str() {
        "drain" => return scope.perform_microtask_checkpoint(),
        "cpu" => {
            let used = clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).map_or(Duration::ZERO, Duration::from);
            return result.set_double(used.as_secs_f64() * 1000.0);
        }
        "allow" => return watchdog::allow(Duration::from_millis(argument.uint32_value(scope).unwrap_or(0).into())),
        "zone" => {
            let is_known = set_time_zone(&argument.to_rust_string_lossy(scope));
            scope.date_time_configuration_change_notification(v8::TimeZoneDetection::Skip);
            return result.set_bool(is_known);
        }
        "compile" => {
            let name = argument.to_rust_string_lossy(scope);
            let source = host::source(&name).ok_or(format!("no host module is called {name}"));
            source.and_then(|source| compile(scope, &format!("'use strict';{source}"), &["native", "load", "deny"]))
        }
        operation => host::operate(scope, operation, argument).map_err(|error| error.to_string()),
    };
    match value {
        Ok(value) => result.set(value),
        Err(message) => {
            let message = v8::String::new(scope, &message).unwrap_or_else(|| v8::String::empty(scope));
            scope.throw_exception(v8::Exception::type_error(scope, message));
        }
    }
}

/// Gives the guest room to unwind in; the watchdog caps what it can really take.
extern "C" fn near_heap_limit(_: *mut c_void, current: usize, _: usize) -> usize {
    watchdog::stop(Stop::Memory);
    current * 2
}

extern "C" fn out_of_memory(_: *const std::ffi::c_char, _: &v8::OomDetails) {
    worker::give_up(EXIT_MEMORY)
}

extern "C" fn collecting<const NOW: bool>(
    _: v8::UnsafeRawIsolatePtr,
    _: v8::GCType,
    _: v8::GCCallbackFlags,
    _: *mut c_void,
) {
    watchdog::set_collecting(NOW);
}
