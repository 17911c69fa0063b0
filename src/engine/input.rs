//! What a function is given: arguments, and if it needs them a world, further steps, and effects to watch.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Args, Effect, Outcome, World, value};

const MOST_STEPS: usize = 1000;

/// js/scene.js plays it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub args: Args,
    #[serde(default, skip_serializing_if = "World::is_empty")]
    pub world: World,
    /// The first call is made with `new`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
    /// What is done after the first call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// With none, the outcome is that of the last step that is not a wait.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub watch: BTreeSet<Effect>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "a step: `call`, `again`, `method` with `args`, `get` or `wait`")]
pub enum Step {
    /// Calls what the first call returned.
    Call {
        call: Args,
        /// What it is called on. A spy that is called on the same object says so.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        this: Option<Value>,
    },
    /// Calls the function itself again.
    Again { again: Args },
    /// Calls a method of what the first call returned.
    Method {
        method: String,
        #[serde(default)]
        args: Args,
    },
    /// Reads a property of what the first call returned.
    Get { get: String },
    /// Lets this many milliseconds pass.
    Wait { wait: u32 },
}

/// Whether a step that names one of two methods takes the other for it.
pub fn is_same_method(name: &str, other: &str) -> bool {
    static SYNONYMS: LazyLock<Vec<Vec<&str>>> = LazyLock::new(|| {
        let (_, list) = include_str!("../../js/synonyms.js").split_once('=').expect("it declares a constant");
        serde_json::from_str(list.trim_end_matches([';', '\n'])).expect("its value is JSON")
    });
    SYNONYMS.iter().any(|group| group.contains(&name) && group.contains(&other))
}

impl From<Args> for Input {
    fn from(args: Args) -> Input {
        Input { args, ..Input::default() }
    }
}

impl Input {
    /// Whether it is one call and nothing more.
    pub fn is_plain(&self) -> bool {
        self.world.is_empty() && !self.new && self.steps.is_empty() && self.watch.is_empty()
    }

    /// Whether it measures cost, and so uses up a budget of its own if the function has the fault.
    pub fn is_costly(&self) -> bool {
        self.watch.iter().any(|effect| effect.budget().is_some())
    }

    /// Whether what it shows depends on the order of events: it uses what the first call gave, or hands in a spy.
    pub fn is_sequence(&self) -> bool {
        self.steps.iter().any(|step| !matches!(step, Step::Again { .. }))
            || self.args.iter().any(|arg| value::holds_tag(arg, "spy"))
    }

    /// Whether an argument has a `repeated` part.
    pub fn grows(&self) -> bool {
        self.all_args().any(|arg| value::holds_tag(arg, "repeated"))
    }

    pub fn uses_members(&self) -> bool {
        self.steps.iter().any(|step| step.member().is_some())
    }

    /// The method or property that was not there, if that is why it came to this outcome.
    pub fn missing_member(&self, outcome: &Outcome) -> Option<&str> {
        let Outcome::Threw { message, .. } = outcome else { return None };
        self.steps.iter().filter_map(Step::member).find(|name| *message == format!("its result has no `{name}`"))
    }

    pub fn with_args(&self, args: Args) -> Input {
        Input { args, world: self.world.clone(), new: self.new, steps: self.steps.clone(), watch: self.watch.clone() }
    }

    /// The same, watched for one effect alone.
    pub fn watching(&self, effect: Effect) -> Input {
        Input { watch: [effect].into(), ..self.clone() }
    }

    /// As an isolate takes it. Equal inputs have equal text.
    pub fn to_json(&self) -> String {
        let json = if self.is_plain() { serde_json::to_string(&self.args) } else { serde_json::to_string(self) };
        json.expect("an input is JSON")
    }

    /// Whether it can run on the code as the input before it left that.
    pub(super) fn can_follow(&self, previous: &Input) -> bool {
        self.world == previous.world
            && !self.world.has_storage()
            && self.is_plain() == previous.is_plain()
            && [self, previous].iter().all(|input| input.steps.is_empty() && input.watch.is_empty())
    }

    pub fn validate(&self) -> Result<()> {
        self.world.validate()?;
        ensure!(self.steps.len() <= MOST_STEPS, "it has {} steps, over the limit of {MOST_STEPS}", self.steps.len());
        ensure!(!self.is_costly() || self.watch.len() == 1, "`ends` and `growth` each need a case of their own");
        ensure!(
            self.grows() || !self.watch.contains(&Effect::Growth),
            "`growth` needs an argument with a `repeated` part"
        );
        let receivers =
            self.steps.iter().filter_map(|step| if let Step::Call { this, .. } = step { this.as_ref() } else { None });
        self.all_args().chain(receivers).try_for_each(value::validate)
    }

    /// Those of the first call, then those of each step.
    pub fn all_args(&self) -> impl Iterator<Item = &Value> {
        self.args.iter().chain(self.steps.iter().flat_map(Step::args))
    }

    /// For a column that is headed "arguments": those alone, if there is no more to it.
    pub fn show_arguments(&self) -> String {
        let is_one_call = self.world.is_empty() && !self.new && self.steps.is_empty();
        if is_one_call { value::show_list(&self.args) } else { self.to_string() }
    }

    /// As a call of a function with this name, and what follows it.
    pub fn show(&self, function: &str) -> String {
        let new = if self.new { "new " } else { "" };
        let mut text = format!("{new}{function}({})", value::show_list(&self.args));
        for (index, step) in self.steps.iter().enumerate() {
            text += &*format!(", {}{step}", if index == 0 { "then " } else { "" });
        }
        text + &*self.world.show()
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.show(""))
    }
}

impl Step {
    /// The method or property that it uses.
    pub fn member(&self) -> Option<&str> {
        match self {
            Step::Method { method: name, .. } | Step::Get { get: name } => Some(name),
            _ => None,
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Step::Call { call: args, .. } | Step::Again { again: args } | Step::Method { args, .. } => args,
            Step::Get { .. } | Step::Wait { .. } => &mut [],
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Step::Call { call: args, .. } | Step::Again { again: args } | Step::Method { args, .. } => args,
            Step::Get { .. } | Step::Wait { .. } => &[],
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let args = value::show_list(self.args());
        match self {
            Step::Call { this: Some(this), .. } => write!(f, "call({args}) on {}", value::show(this)),
            Step::Call { .. } => write!(f, "call({args})"),
            Step::Again { .. } => write!(f, "again({args})"),
            Step::Method { method, .. } => write!(f, ".{method}({args})"),
            Step::Get { get } => write!(f, ".{get}"),
            Step::Wait { wait } => write!(f, "wait {wait} ms"),
        }
    }
}
