//! Runs exported functions both as slices and in Node, and sets the outcomes side by side.

use std::path::Path;
use std::time::Duration;

use fixrelay::engine::{Args, Engine, Limits, Outcome, Program, Run, Stop, value};
use fixrelay::process::Job;
use fixrelay::repo::Tree;
use fixrelay::syntax::{
    Candidate, Project, Reach, Selector, Target,
    outline::{Form, Function, Timing},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The language leaves these functions' last digit to the engine, and releases of V8 differ in it.
const COARSE_MATH: &str = "for (const name of `log log2 log10 log1p exp expm1 cbrt sin cos tan asin acos atan atan2
    sinh cosh tanh asinh acosh atanh`.split(/\\s+/)) {
  const exact = Math[name];
  Math[name] = (...args) => +exact(...args).toPrecision(9);
}";

pub struct Bench {
    pub project: Project,
    pub engine: Engine,
}

/// One function, and what its slice made of some calls.
#[derive(Clone)]
pub struct Subject {
    file: String,
    name: String,
    /// A plain function, which is called without a receiver.
    is_plain: bool,
    code: String,
    calls: Vec<Args>,
    run: Run,
}

#[derive(Default)]
pub struct Tally {
    pub functions: usize,
    pub calls: usize,
    pub conclusive_calls: usize,
    /// Of those, the ones that did not throw.
    pub returning_calls: usize,
    /// One line for each function with a call that is inconclusive.
    pub inconclusive: Vec<String>,
    /// One line for each function with a call on which Node differs.
    pub disagreements: Vec<String>,
}

impl Bench {
    pub fn new(folder: &Path) -> Bench {
        let engine = Engine::with_binary(env!("CARGO_BIN_EXE_fixrelay").into(), Limits::default());
        Bench { project: Project::new(Tree::open(folder).unwrap()), engine }
    }

    pub fn locate(&self, file: &str, name: &str) -> anyhow::Result<Candidate> {
        let found = self.project.locate(file, &Selector::Name(name.into()))?;
        // In `const name = wrap(() => …)` a name means the callback, whereas Node calls what `wrap` made of it.
        let is_wrapped = function_of(&found).is_some_and(|function| matches!(function.timing, Timing::Passed(_)));
        Ok(if is_wrapped { Candidate::new(&self.project.module(file)?, Target::Export(name.into())) } else { found })
    }

    /// The file that defines a function is the module that Node loads, if it exports it.
    fn home_of(&self, candidate: &Candidate, file: &str, name: &str) -> (String, String) {
        let home = &candidate.module;
        let is_exported_as = |name: &&str| {
            let found = self.locate(&home.path, name);
            found.is_ok_and(|found| found.target == candidate.target && found.instance == candidate.instance)
        };
        let exports = home.outline.exports.iter().filter(|_| home.path != file);
        let own = exports.map(|export| &*export.0).find(is_exported_as);
        own.map_or((file.into(), name.into()), |own| (home.path.clone(), own.into()))
    }

    /// As in a probe, a slice that will not load gives way to its whole file.
    pub fn run(&self, file: &str, name: &str, calls: impl FnOnce(&Candidate) -> Vec<Args>) -> Subject {
        let failure = |why: String| Run { outcomes: vec![Outcome::stopped(Stop::Load, why)], volatile: false };
        let candidate = match self.locate(file, name) {
            Ok(candidate) => candidate,
            Err(error) => {
                let (file, name, run) = (file.into(), name.into(), failure(error.to_string()));
                return Subject { file, name, is_plain: false, code: String::new(), calls: vec![Vec::new()], run };
            }
        };
        let calls = calls(&candidate);
        let attempt = |reach| match candidate.slice(&self.project, reach) {
            Ok(slice) => (self.in_isolate(&slice.code, &calls), slice.code),
            Err(why) => (failure(why.to_string()), String::new()),
        };
        let loads = |(run, _): &(Run, String)| run.outcomes.iter().all(|outcome| outcome.stop() != Some(Stop::Load));
        let mut best = attempt(Reach::Full);
        if !loads(&best) {
            best = Some(attempt(Reach::Module)).filter(loads).unwrap_or(best);
        }
        let is_plain = function_of(&candidate).is_some_and(|function| function.form == Form::Declaration);
        let ((file, name), (run, code)) = (self.home_of(&candidate, file, name), best);
        Subject { file, name, is_plain, code, calls, run }
    }

    fn in_isolate(&self, code: &str, calls: &[Args]) -> Run {
        self.engine.run(Program { code, mapping: None }, &plain(calls), Duration::from_millis(250)).unwrap()
    }

    /// Whether both sides agree once neither has the last digits of `Math.log` and its kin.
    fn differs_only_in_math(&self, subject: &Subject) -> bool {
        let run = self.in_isolate(&format!("{COARSE_MATH}{}", subject.code), &subject.calls);
        let coarse = Subject { run, ..subject.clone() };
        let mut question = coarse.question();
        question["prelude"] = COARSE_MATH.into();
        coarse.difference(&self.ask::<Vec<Outcome>>(vec![question])[0]).is_none()
    }

    /// Node may read the folder, and can neither write a file nor start a process.
    pub fn ask<T: DeserializeOwned>(&self, questions: Vec<Value>) -> Vec<T> {
        let folder = self.project.tree().unwrap().root();
        let readable = format!("--allow-fs-read={}", folder.display());
        let argv = ["node", "--permission", &readable, "--input-type=module", "--eval", include_str!("oracle.mjs")];
        // Spies are values too.
        let values = concat!(
            include_str!("../../../js/values/encode.js"),
            include_str!("../../../js/values/details.js"),
            include_str!("../../../js/values/decode.js"),
            include_str!("../../../js/values/outcome.js"),
            include_str!("../../../js/synonyms.js"),
            include_str!("../../../js/scene.js")
        );
        let request = json!({"values": values, "questions": questions});
        let job = Job::new(argv, folder).env("TZ", "UTC").env("LC_ALL", "en_US.UTF-8").log_limit(1 << 28);
        let finished = job.stdin(request.to_string()).run().unwrap();
        serde_json::from_str(&finished.stdout).unwrap_or_else(|error| panic!("{error}: {}", finished.stderr))
    }

    pub fn compare(&self, subjects: &[Subject]) -> Tally {
        let mut tally = Tally { functions: subjects.len(), ..Tally::default() };
        let answers: Vec<Vec<Outcome>> = self.ask(subjects.iter().map(Subject::question).collect());
        for (subject, mut answers) in subjects.iter().zip(answers) {
            if subject.difference(&answers).is_some() && !subject.run.volatile {
                // Another function may have changed the module's state.
                answers = self.ask(vec![subject.question()]).remove(0);
            }
            let label = format!("{}:{}", subject.file, subject.name);
            let mut doubt = subject
                .run
                .outcomes
                .iter()
                .chain(&answers)
                .find(|outcome| outcome.stop().is_some())
                .map(Outcome::to_string);
            tally.calls += subject.calls.len();
            match subject.difference(&answers) {
                Some(_) if subject.run.volatile => doubt = Some("it depends on chance or the clock".into()),
                Some(_) if self.differs_only_in_math(subject) => doubt = Some("it shows a last digit of Math".into()),
                Some(difference) => tally.disagreements.push(format!("{label}{difference}")),
                None => {
                    let agreed = answers.iter().filter(|answer| answer.stop().is_none());
                    tally.conclusive_calls += agreed.clone().count();
                    tally.returning_calls += agreed.filter_map(Outcome::value).count();
                }
            }
            tally.inconclusive.extend(doubt.map(|doubt| format!("{label}: {doubt:.200}")));
        }
        tally
    }
}

fn function_of(candidate: &Candidate) -> Option<&Function> {
    if let Target::Function(id) = candidate.target { Some(candidate.module.outline.function(id)) } else { None }
}

impl Subject {
    fn concluded(&self) -> impl Iterator<Item = (&Args, &Outcome)> {
        self.calls.iter().zip(&self.run.outcomes).filter(|(_, outcome)| outcome.stop().is_none())
    }

    fn question(&self) -> Value {
        let calls: Vec<String> = self.concluded().map(|(args, _)| json!(args).to_string()).collect();
        json!({"file": self.file, "name": self.name, "isPlain": self.is_plain, "calls": calls})
    }

    fn difference(&self, answers: &[Outcome]) -> Option<String> {
        let mut pairs = self.concluded().zip(answers);
        let ((args, ours), node) = pairs.find(|((_, ours), node)| node.stop().is_none() && ours != node)?;
        let (ours, node) = (ours.to_string(), node.to_string());
        Some(format!("({:.300})\n    slice: {ours:.400}\n    Node:  {node:.400}", value::show_list(args)))
    }
}

impl Tally {
    pub fn add(mut self, other: Tally) -> Tally {
        self.functions += other.functions;
        self.calls += other.calls;
        self.conclusive_calls += other.conclusive_calls;
        self.returning_calls += other.returning_calls;
        self.inconclusive.extend(other.inconclusive);
        self.disagreements.extend(other.disagreements);
        self
    }

    #[track_caller]
    pub fn assert_agreement(&self) {
        assert!(self.disagreements.is_empty(), "Node disagrees on:\n{}", self.disagreements.join("\n"));
    }

    #[track_caller]
    pub fn assert_conclusive_agreement(&self) {
        assert!(
            self.disagreements.is_empty() && self.inconclusive.is_empty(),
            "Node disagrees on:\n{}\ninconclusive:\n{}",
            self.disagreements.join("\n"),
            self.inconclusive.join("\n")
        );
    }
}

pub fn plain(calls: &[Args]) -> Vec<fixrelay::engine::Input> {
    calls.iter().cloned().map(Into::into).collect()
}
