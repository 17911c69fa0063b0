//! What a reader should know before trusting a captured witness.

use crate::text::{list, one_line, printable};
use crate::usecase::capture::Notes;

/// Whole lines.
pub fn caveats(Notes { doubt, inputs_not_run, unparsed, .. }: &Notes) -> String {
    let lines = [
        doubt.as_ref().map(|doubt| format!("The regressions may show no bug: {}.", one_line(doubt))),
        (inputs_not_run.as_ref())
            .map(|why| format!("The cases may miss a part of the fix. Could not run {}.", one_line(why))),
        (!unparsed.is_empty()).then(|| format!("Changed too, but could not be parsed:{}", printable(&list(unparsed)))),
    ];
    lines.into_iter().flatten().map(|line| line + "\n").collect()
}
