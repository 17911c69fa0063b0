//! `fixrelay publish`.

use anyhow::Result;
use console::{Style, style};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::common::write_out;
use super::{Common, Exit};
use crate::bot::publish::{Mode, Outcome, Publication, Publisher};
use crate::error::advise;
use crate::forge::Settings;
use crate::relay::{Plan, Status};
use crate::report::Report;
use crate::state::State;
use crate::text::{one_line, printable};

/// Open a pull request for each verified plan, with the evidence as its body
///
/// Running it again updates those pull requests. It never merges or reopens one, and never overwrites a person's
/// commits. The token comes from AUTOFIX_GITHUB_TOKEN, GITHUB_TOKEN or GH_TOKEN.
#[derive(clap::Args, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[command(after_help = "Example:\n  fixrelay publish --dry-run\n  fixrelay publish --draft")]
pub struct Request {
    /// Plans' ids, or the start of each [default: every verified plan]
    #[arg(value_name = "PLAN")]
    pub plan_ids: Vec<String>,
    /// Open new pull requests as drafts
    #[arg(long)]
    pub draft: bool,
    /// Show what would be sent, and write nothing to the forge
    #[arg(long)]
    pub dry_run: bool,
    /// List where each plan's pull request stands, and write nothing
    #[arg(long)]
    pub status: bool,
    /// Put the source's own diff in the body too, for all who can read the target
    #[arg(long)]
    pub source_diff: bool,
    /// The forge's API: https://HOST/api/v3 for GitHub Enterprise Server, https://HOST/api/v1 for Gitea
    /// [default: GITHUB_API_URL, else GitHub]
    #[arg(long, value_name = "URL")]
    pub api_url: Option<String>,
    /// Where the plans of one checkout go [default: each checkout's remote named origin]
    #[arg(long, value_name = "OWNER/NAME")]
    pub repository: Option<String>,
    /// Stop rather than wait longer than this for a rate limit to lift [default: 900]
    #[arg(long, value_name = "SECONDS")]
    pub max_wait: Option<u64>,
}

#[derive(Serialize)]
struct Output {
    plans: Vec<Publication>,
}

pub fn run(request: Request, common: &Common) -> Result<Exit> {
    let Request { plan_ids, draft, dry_run, status, source_diff, api_url, repository, max_wait } =
        common.request(request)?;
    let mode = match (status, dry_run) {
        (true, _) => Mode::Status,
        (_, true) => Mode::DryRun,
        _ => Mode::Publish,
    };
    let settings = Settings { api_url, repository, max_wait, event: None };
    let forge = settings.connect()?.on_wait(|why| eprintln!("{}", one_line(why)));
    let state = State::open(common.state.as_deref())?;
    let _turn = state.lock("publish")?;
    common.start_threads();
    let run = Report::of(&state, None)?;
    let plans = choose(&state, &run, &plan_ids, mode)?;
    if mode == Mode::Publish {
        forge.require_token()?;
    }

    let publisher = Publisher { forge: &forge, settings: &settings, run: &run, mode, draft, shows_source: source_diff };
    // Each line is printed as it happens, so that an interrupted command has said what it did.
    let plans = publisher.publish(&plans, |publication| {
        if let (Outcome::Failed, Some(reason)) = (publication.outcome, &publication.reason) {
            eprintln!(
                "{} plan {}: {}",
                style("error:").for_stderr().red().bold(),
                publication.plan_id,
                one_line(reason)
            );
            publication
                .hint
                .iter()
                .for_each(|hint| eprintln!("{} {}", style("hint:").for_stderr().cyan(), one_line(hint)));
        }
        if !common.wants_json() {
            let _ = write_out(&describe(publication));
        }
    })?;
    let has_failed = plans.iter().any(|publication| publication.outcome == Outcome::Failed);
    common.print(&Output { plans }, |_| match mode {
        Mode::DryRun => "This was a dry run: nothing was pushed or opened.".into(),
        Mode::Publish if has_failed => "Run it again to carry on; what is done is not repeated.".into(),
        _ => String::new(),
    })?;
    Ok(if has_failed { Exit::Broken } else { Exit::Done })
}

/// A plan that was asked for by name must be publishable, and is refused before anything is sent.
fn choose<'a>(state: &State, run: &'a Report, ids: &[String], mode: Mode) -> Result<Vec<&'a (Plan, Status)>> {
    let ids = ids.iter().map(|id| Ok(Plan::load(state, id)?.id)).collect::<Result<Vec<_>>>()?;
    let plans: Vec<_> = run.plans.iter().filter(|(plan, _)| ids.is_empty() || ids.contains(&plan.id)).collect();
    if plans.is_empty() {
        return Err(advise(format!("{} has no plans", state.folder().display()), "`fixrelay relay` makes them"));
    }
    let unverified: Vec<_> = plans.iter().filter(|(_, status)| *status != Status::Verified).collect();
    match unverified.first() {
        Some((plan, status)) if mode != Mode::Status && (!ids.is_empty() || unverified.len() == plans.len()) => {
            Err(advise(
                format!("plan {} is {}, and only verified plans are published", plan.id, status.name()),
                format!("`fixrelay finish {}` verifies it", plan.id),
            ))
        }
        _ => Ok(plans),
    }
}

fn describe(publication: &Publication) -> String {
    let Publication { outcome, plan_id, plan_status, function, branch, .. } = publication;
    let colour = match outcome {
        Outcome::Created | Outcome::Updated | Outcome::Merged => Style::new().green(),
        Outcome::Kept | Outcome::Skipped | Outcome::Closed => Style::new().yellow(),
        Outcome::Failed => Style::new().red(),
        _ => Style::new(),
    };
    let place = publication.repository.as_ref().map_or(publication.repo.display().to_string(), ToString::to_string);
    let remark = match &publication.reason {
        Some(reason) if *outcome != Outcome::Failed => Some(reason.clone()),
        _ if *plan_status != Status::Verified => Some(format!("the plan is {}", plan_status.name())),
        _ => publication.draft.then(|| "draft".into()),
    };
    let parts = [Some(plan_id.clone()), Some(place), Some(function.clone()), publication.url.clone()];
    let parts: Vec<String> = parts.into_iter().chain([remark.map(|remark| format!("({remark})"))]).flatten().collect();
    let mut text = format!("{:<12}  {}\n", colour.bold().apply_to(outcome.name()), one_line(&parts.join("  ")));
    if let (Outcome::WouldCreate | Outcome::WouldUpdate | Outcome::Failed, Some(title), Some(body)) =
        (outcome, &publication.title, &publication.body)
    {
        let base = publication.base.as_deref().unwrap_or("the default branch");
        let preview = format!("Branch: {branch}, into {base}\nTitle: {title}\n\n{body}");
        text.extend(printable(&preview).lines().map(|line| format!("{}\n", format!("    {line}").trim_end())));
    }
    text
}
