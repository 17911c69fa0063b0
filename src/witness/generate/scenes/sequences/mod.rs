//! Sequences: a second call, calls of what a function returns, the methods of an instance, and spies, on virtual time.

mod cast;
mod interface;
mod neighbours;
mod reentry;
mod written;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

pub use neighbours::{of_one_kind, with_usual_values};
pub use reentry::reenters;

use super::effects::leads_to_a_prototype;
use super::{Reading, SceneMaker};
use crate::engine::{Args, Effect, Input, Step, value};
use crate::syntax::Reach;
use crate::witness::generate::examples::TestText;
use crate::witness::generate::literals::wrapped;
use crate::witness::generate::oddness::tokens;
use crate::witness::generate::shape::{Parameters, Sort};
use crate::witness::generate::values::Maker;
use cast::{Cast, DELAY, KEYS, VALUES};
use interface::{Access, Member};

/// Most bugs show in one call, so only one input in this many is called again, or gets spies for plain callbacks.
const AGAIN_ONE_IN: u32 = 8;
const SPIED_ONE_IN: u32 = 4;

/// One sequence in this many has a callback that takes a step itself, and one timed one has calls at a steady pace.
const REENTERED_ONE_IN: u32 = 6;
const STEADY_ONE_IN: u32 = 8;

const MOST_STEPS: usize = 12;

/// Numbers in this range may be milliseconds.
const DELAYS: std::ops::RangeInclusive<u64> = 20..=86_400_000;

/// Waits, in tenths of the delay. Copies differ at the delay itself, so that is rare.
const WAITS: [u32; 10] = [3, 3, 6, 6, 6, 15, 15, 15, 25, 10];
const LAST_WAIT: u32 = 100;
/// A wait that ends before the delay does.
const SOON: u32 = 6;

// What a sequence adds to the oddness of an input.
/// A copy may lack a method, so the fewer the better.
const COST_OF_A_MEMBER: u32 = 20;
const COST_OF_AN_UNUSUAL_VALUE: u32 = 8;
/// It would rest on the source's default delay, which is not the copy's.
const COST_OF_NO_DELAY: u32 = 60;
/// A spy says when it fails, and a function may fail by accident.
const COST_OF_A_FUNCTION_FOR_A_SPY: u32 = 40;
const COST_OF_A_WAIT_FOR_JUST_THE_DELAY: u32 = 12;
/// Keys and values read best in their usual order, and waits beside the usual delay.
const COST_OF_OTHER_NAMES: u32 = 2;
/// A debounce is there for the calls that it makes. What it returns matters less.
const COST_OF_A_TIMED_RESULT: u32 = 25;
const COST_OF_EXACT_TIMES: u32 = 10;
/// Calls that are counted while timers are pending show only when each copy likes to make them.
const COST_OF_PENDING_TIMERS: u32 = 80;
const COST_OF_REENTRY: u32 = 40;
/// The fields of an instance are its own business.
const COST_OF_AN_UNUSED_INSTANCE: u32 = 80;

/// What the code of the versions deals with.
#[derive(Clone, Copy)]
struct Traits {
    is_timed: bool,
    is_async: bool,
    handles_errors: bool,
    has_members: bool,
    /// Some method takes two arguments, such as a key and a value.
    has_pairs: bool,
}

impl Traits {
    fn is_about_events(self) -> bool {
        self.is_timed || self.is_async || self.handles_errors
    }
}

struct Sequences {
    parameters: Parameters,
    members: Vec<Member>,
    traits: Traits,
    constructs: bool,
    has_callbacks: bool,
    /// It hands on `this`, in some version.
    uses_receiver: bool,
    /// It has helpers or constants, in which a call may leave something behind.
    may_remember: bool,
    /// The first call of the witness's cases, when an edit is proved.
    given: Args,
    written: Vec<Input>,
    /// Those of them that the commit added.
    tested: Vec<Input>,
    may_reenter: bool,
}

pub fn maker(reading: &Reading) -> Option<Box<dyn SceneMaker>> {
    static SIGNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        let timed = r"setTimeout|setInterval|requestAnimationFrame|\.now\(|new Date\b(\(\)|[^(])";
        [timed, r"await |\.(then|catch|finally)\(|Promise", r"catch|finally|await |\.then\(", r"[(= ]this[,;)\n]"]
            .map(|sign| Regex::new(sign).expect("a valid pattern"))
    });
    let [is_timed, is_async, handles_errors, uses_receiver] =
        SIGNS.each_ref().map(|sign| reading.codes.iter().any(|code| sign.is_match(code)));
    let candidates: Vec<_> = reading.versions.iter().map(|(_, candidate)| *candidate).collect();
    let members = interface::members(&candidates, reading.codes);
    let has_pairs = members.iter().any(|member| member.access != Access::Call && member.parameters.required() > 1);
    let mut sequences = Sequences {
        parameters: reading.parameters.clone(),
        traits: Traits { is_timed, is_async, handles_errors, has_members: !members.is_empty(), has_pairs },
        members,
        constructs: candidates.iter().all(|candidate| candidate.makes_instances()),
        has_callbacks: reading.parameters.shapes.iter().any(cast::has_callback),
        uses_receiver,
        may_remember: reading.versions.iter().any(|(project, candidate)| {
            candidate.slice(project, Reach::Full).is_ok_and(|slice| slice.pieces.len() > 1)
        }),
        given: reading
            .examples
            .iter()
            .rfind(|input| input.is_sequence())
            .map(|input| input.args.clone())
            .unwrap_or_default(),
        written: Vec::new(),
        tested: Vec::new(),
        may_reenter: reading.is_of_a_commit || reading.examples.iter().any(reenters),
    };
    sequences.tested = written::replay(reading.recorded, &sequences);
    sequences.written = sequences.tested.clone();
    if sequences.traits.has_members || sequences.has_callbacks {
        for TestText { earlier, text, names } in reading.tests {
            let found = written::read(text, names, &sequences);
            if earlier != text {
                let known = written::read(earlier, names, &sequences);
                sequences.tested.extend(found.iter().filter(|input| !known.contains(input)).cloned());
            }
            sequences.written.extend(found);
        }
    }
    Some(Box::new(sequences))
}

impl SceneMaker for Sequences {
    fn first_inputs(&self, _: &mut Maker) -> Vec<Input> {
        self.written.clone()
    }

    fn complete(&self, maker: &mut Maker, input: &mut Input) {
        // A function, or an object made of functions, shows nothing until it is used.
        let is_opaque =
            self.constructs || self.members.iter().any(|member| member.access == Access::Call || member.changes_state);
        if is_opaque && self.traits.has_members && input.steps.is_empty() && input.watch.is_empty() {
            self.play(&mut Cast::new(maker, self.traits), input);
        }
        input.new |= self.constructs;
        // With another default, a copy meets the bug in other sequences than its source. One step still checks the default.
        let fails = |arg: &Value| ["thrown", "rejected", "function"].iter().any(|tag| value::holds_tag(arg, tag));
        if input.steps.iter().filter(|step| !matches!(step, Step::Wait { .. })).count() > 1
            || input.args.iter().any(fails)
        {
            fill_in(&mut input.args, &self.given);
        }
    }

    fn vary(&self, maker: &mut Maker, input: &mut Input) {
        let is_due = match (self.traits.has_members, self.has_callbacks) {
            _ if input.is_sequence() => true,
            (true, _) => self.constructs || self.has_callbacks || maker.rng.bool(),
            (false, true) => self.traits.is_about_events() || maker.one_in(SPIED_ONE_IN),
            (false, false) => false,
        };
        if is_due {
            let mut cast = Cast::new(maker, self.traits);
            self.set_up(&mut cast, input);
            self.play(&mut cast, input);
        } else if self.may_remember && !self.traits.has_members && maker.one_in(AGAIN_ONE_IN) {
            let again = if maker.rng.bool() { input.args.clone() } else { maker.call(&self.parameters) };
            if self.parameters.accept(&again) {
                input.steps = vec![Step::Again { again }];
            }
        }
    }

    fn oddness(&self, input: &Input) -> u32 {
        let has_no_delay = self.traits.is_timed && !input.steps.is_empty() && delay_in(input).is_none();
        let has_function =
            self.traits.is_about_events() && input.args.iter().any(|arg| value::tag(arg) == Some("function"));
        let is_wrapper = self.has_callbacks && self.members.iter().any(|member| member.access == Access::Call);
        let is_result_of_timed_wrapper = self.traits.is_timed && is_wrapper && input.watch.is_empty();
        let is_settled =
            matches!(input.steps.last(), Some(Step::Wait { wait }) if *wait > 3 * delay_in(input).unwrap_or(0));
        let is_pending = self.traits.is_timed && input.watch.contains(&Effect::Calls) && !is_settled;
        COST_OF_A_TIMED_RESULT * u32::from(is_result_of_timed_wrapper)
            + COST_OF_PENDING_TIMERS * u32::from(is_pending)
            + COST_OF_REENTRY * u32::from(reenters(input))
            + COST_OF_NO_DELAY * u32::from(has_no_delay)
            + COST_OF_A_FUNCTION_FOR_A_SPY * u32::from(has_function)
    }

    fn is_unusual(&self, input: &Input) -> bool {
        reenters(input) || input.steps.iter().flat_map(Step::args).any(leads_to_a_prototype)
    }

    fn is_tested(&self, input: &Input) -> bool {
        self.tested.iter().any(|test| test.steps == input.steps && test.args == input.args)
    }

    fn plainer(&self, input: &Input) -> Vec<Input> {
        match &input.steps[..] {
            [Step::Again { again }] => vec![
                Input { steps: Vec::new(), ..input.with_args(again.clone()) },
                input.with_args(again.clone()),
                Input { steps: vec![Step::Again { again: input.args.clone() }], ..input.clone() },
            ],
            _ if input.is_sequence() => {
                let mute = |arg: &Value| if value::tag(arg) == Some("spy") { spy(Vec::new()) } else { arg.clone() };
                let muted = input.with_args(input.args.iter().map(mute).collect());
                let others =
                    [neighbours::with_usual_values(input), muted, reentry::without(input), with_waits_joined(input)];
                neighbours::of(input).into_iter().chain(others).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Sequences {
    fn keeps_state(&self) -> bool {
        self.members.iter().any(|member| member.changes_state)
    }

    /// Gives the first call spies for its callbacks and, where order matters, small counts and a round delay.
    fn set_up(&self, cast: &mut Cast, input: &mut Input) {
        let needs_settings = self.keeps_state() || self.traits.is_about_events();
        let keeps_own = input.is_sequence() && cast.maker.rng.bool();
        if needs_settings && !keeps_own {
            let most = self.parameters.shapes.len();
            let count =
                if cast.maker.one_in(3) { cast.maker.rng.usize(self.parameters.required()..=most) } else { most };
            input.args.resize(count, Value::Null);
        }
        for (index, argument) in input.args.iter_mut().enumerate() {
            let shape = self.parameters.at(index);
            let fresh = cast.setting(shape);
            let is_kept = keeps_own && Sort::of(argument) == Sort::of(&fresh) && is_sensible(argument);
            if (needs_settings || cast::has_callback(shape)) && !is_kept {
                *argument = fresh;
            }
        }
    }

    /// Gives an input new steps or changes those that it has, and chooses what is watched.
    fn play(&self, cast: &mut Cast, input: &mut Input) {
        let delay = self.delay(cast.maker, input);
        if self.traits.has_members {
            let members = self.few_members(cast.maker);
            let is_changed = (1..MOST_STEPS).contains(&input.steps.len()) && cast.maker.rng.bool();
            let added = if is_changed { cast.maker.rng.usize(..=2) } else { self.length(cast.maker) };
            if !is_changed {
                input.steps.clear();
            } else if added == 0 || cast.maker.rng.bool() {
                input.steps.remove(cast.maker.rng.usize(..input.steps.len()));
            }
            for _ in 0..added {
                let step = if (self.traits.is_timed || self.traits.is_async) && cast.maker.one_in(3) {
                    Step::Wait { wait: delay / 10 * cast.maker.pick(&WAITS) }
                } else {
                    let member = cast.maker.pick(&members);
                    self.step(cast, member)
                };
                input.steps.insert(cast.maker.rng.usize(..=input.steps.len()), step);
            }
            let wrapper = members.iter().find(|member| member.access == Access::Call);
            if let Some(wrapper) = wrapper.filter(|_| self.traits.is_timed && cast.maker.one_in(STEADY_ONE_IN)) {
                let (turns, wait) = (cast.maker.rng.u8(3..=5), Step::Wait { wait: delay / 10 * SOON });
                input.steps = (0..turns).flat_map(|_| [self.step(cast, wrapper), wait.clone()]).collect();
            }
            if self.may_reenter && cast.maker.one_in(REENTERED_ONE_IN) {
                let member = cast.maker.pick(&members);
                let step = self.step(cast, member);
                reentry::add(cast.maker, input, step);
            }
        }
        let has_spy = input.all_args().any(|argument| value::holds_tag(argument, "spy"));
        let answering: Vec<&Member> = self.members.iter().filter(|member| member.answers).collect();
        // What a plain callback answers is better shown by a plain function.
        let has_no_answer = if self.traits.has_members { answering.is_empty() } else { !self.traits.is_about_events() };
        input.watch.clear();
        if !self.traits.has_members {
            input.steps.clear();
        }
        if has_spy && (has_no_answer || cast.maker.rng.bool()) {
            let is_about_times = self.traits.is_timed && cast.maker.one_in(4);
            input.watch.insert(if is_about_times { Effect::Times } else { Effect::Calls });
            let last = Step::Wait { wait: delay / 10 * LAST_WAIT };
            if (self.traits.is_timed || self.traits.is_async) && input.steps.last() != Some(&last) {
                input.steps.push(last);
            }
        } else if !answering.is_empty() && !input.steps.last().is_some_and(|step| self.answers(step)) {
            let member = cast.maker.pick(&answering);
            input.steps.push(self.step(cast, member));
        }
    }

    fn length(&self, maker: &mut Maker) -> usize {
        if self.keeps_state() || self.has_callbacks { maker.rng.usize(2..=8) } else { maker.rng.usize(1..=2) }
    }

    /// Steps among all the methods of a large class would seldom meet. The edited ones are the likeliest.
    fn few_members(&self, maker: &mut Maker) -> Vec<&Member> {
        let among = |maker: &mut Maker, is_fit: fn(&Member) -> bool| {
            let fit: Vec<&Member> = self.members.iter().filter(|member| is_fit(member)).collect();
            maker.rng.choice(fit)
        };
        let wishes: [fn(&Member) -> bool; 5] = [
            |member| member.is_edited,
            |member| member.access == Access::Call,
            |member| member.changes_state && member.parameters.required() > 0,
            |member| member.changes_state && member.parameters.required() > 1,
            |_| true,
        ];
        wishes.into_iter().filter_map(|wish| among(maker, wish)).collect()
    }

    fn step(&self, cast: &mut Cast, member: &Member) -> Step {
        // A wrapper may hand on `arguments`, and name none.
        let mut args = cast.arguments(&member.parameters, usize::from(member.access == Access::Call));
        if cast.maker.one_in(if self.keeps_state() || self.has_callbacks { 30 } else { 2 }) {
            args =
                Some(cast.maker.call(&member.parameters)).filter(|own| member.parameters.accept(own)).unwrap_or(args);
        }
        match &member.access {
            Access::Call => {
                let has_receiver = self.uses_receiver && self.has_callbacks && cast.maker.one_in(6);
                Step::Call { call: args, this: has_receiver.then(|| json!({"name": cast.maker.pick(&KEYS[..2])})) }
            }
            Access::Method(name) => Step::Method { method: name.clone(), args },
            Access::Get(name) => Step::Get { get: name.clone() },
        }
    }

    fn answers(&self, step: &Step) -> bool {
        let is_used = |member: &Member| match &member.access {
            Access::Call => matches!(step, Step::Call { .. }),
            Access::Method(name) | Access::Get(name) => step.member() == Some(name),
        };
        self.members.iter().any(|member| member.answers && is_used(member))
    }

    /// What waits are measured against: a number in the arguments, or else in the code.
    fn delay(&self, maker: &mut Maker, input: &Input) -> u32 {
        let numbers = &maker.material.numbers;
        let in_code = numbers.common.iter().chain(&numbers.changed).map(|number| *number as u64);
        let in_code: Vec<u64> = in_code.filter(|number| DELAYS.contains(number)).collect();
        let given = delay_in(input).filter(|_| !maker.one_in(8));
        given.or_else(|| maker.rng.choice(in_code).map(|number| number as u32)).unwrap_or(DELAY)
    }
}

/// Adds the arguments and the numeric options that are given and left out.
fn fill_in(args: &mut Args, given: &Args) {
    for (own, given) in args.iter_mut().zip(given).filter(|(own, _)| value::tag(own).is_none()) {
        if let Some((own, given)) = own.as_object_mut().zip(given.as_object()) {
            for (name, option) in given.iter().filter(|(_, option)| option.is_number()) {
                own.entry(name).or_insert_with(|| option.clone());
            }
        }
    }
    args.extend(given.iter().skip(args.len()).cloned());
}

fn with_waits_joined(input: &Input) -> Input {
    let mut joined = input.clone();
    joined.steps.dedup_by(|later, earlier| match (later, earlier) {
        (Step::Wait { wait: later }, Step::Wait { wait }) => {
            *wait = wait.saturating_add(*later);
            true
        }
        _ => false,
    });
    joined
}

fn spy(answers: Vec<Value>) -> Value {
    if answers.is_empty() { value::tagged("spy") } else { wrapped("spy", answers) }
}

/// Whether a caller might set something up with it. Copies each go their own way with a capacity of 2.5 or of -1.
fn is_sensible(setting: &Value) -> bool {
    match setting {
        Value::Number(number) => number.as_u64().is_some_and(|number| (1..=10 * u64::from(DELAY)).contains(&number)),
        Value::Object(fields) if value::tag(setting).is_none() => fields.values().all(is_sensible),
        Value::Object(_) => value::tag(setting) == Some("spy"),
        _ => setting.is_boolean(),
    }
}

/// The first number among the first call's arguments and options that may be a delay.
fn delay_in(input: &Input) -> Option<u32> {
    let options = input.args.iter().filter_map(Value::as_object).flat_map(|fields| fields.values());
    let mut numbers = input.args.iter().chain(options).filter_map(Value::as_u64);
    numbers.find(|number| DELAYS.contains(number)).map(|number| number as u32)
}

fn is_usual(argument: &Value) -> bool {
    KEYS.iter().any(|key| argument == key) || VALUES.iter().any(|usual| argument == usual) || *argument == DELAY
}

fn members_used(input: &Input) -> BTreeSet<&str> {
    input.steps.iter().filter_map(Step::member).collect()
}

/// What a sequence costs, besides its first call, its length, and the arguments of a second call.
pub fn oddness(input: &Input) -> u32 {
    let of_value = |argument: &Value| match value::tag(argument) {
        Some("spy") => 1 + argument["value"].as_array().map_or(0, Vec::len) as u32,
        _ if is_usual(argument) => 1,
        _ => COST_OF_AN_UNUSUAL_VALUE + tokens(&argument.to_string()).len() as u32,
    };
    let delay = delay_in(input);
    let mut cost = COST_OF_A_MEMBER * members_used(input).len() as u32;
    cost += input.args.iter().filter(|argument| value::tag(argument) == Some("spy")).map(of_value).sum::<u32>();
    for step in &input.steps {
        cost += match step {
            Step::Wait { wait } if Some(*wait) == delay => COST_OF_A_WAIT_FOR_JUST_THE_DELAY,
            Step::Call { call, .. } if call.is_empty() => COST_OF_AN_UNUSUAL_VALUE,
            Step::Call { call, this } => call.iter().chain(this).map(of_value).sum(),
            Step::Method { args, .. } => args.iter().map(of_value).sum(),
            _ => 0,
        };
    }
    let has_waits = input.steps.iter().any(|step| matches!(step, Step::Wait { .. }));
    cost + COST_OF_OTHER_NAMES * u32::from(has_waits && delay != Some(DELAY))
        + COST_OF_OTHER_NAMES * u32::from(neighbours::with_usual_values(input).steps != input.steps)
        + COST_OF_EXACT_TIMES * u32::from(input.watch.contains(&Effect::Times))
        + COST_OF_AN_UNUSED_INSTANCE * u32::from(input.new && input.steps.is_empty())
}
