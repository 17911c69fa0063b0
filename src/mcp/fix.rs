//! Finds the revisions of an agent's fix, which it may not have committed yet.

use anyhow::Result;

use crate::repo::Repository;
use crate::syntax::is_source_path;

const UNDESCRIBED: &str = "Uncommitted fix";

pub struct Fix {
    /// A commit or a range, as ids.
    pub revisions: String,
    pub is_committed: bool,
}

impl Fix {
    /// A commit or a range. As ids, they cannot be taken for a package or anything else that `capture` would fetch.
    pub fn named(repository: &Repository, written: &str) -> Result<Fix> {
        let dots = if written.contains("...") { "..." } else { ".." };
        let ends = written.split(dots).map(|end| repository.commit(if end.is_empty() { "HEAD" } else { end }));
        Ok(Fix { revisions: ends.collect::<Result<Vec<_>>>()?.join(dots), is_committed: true })
    }

    /// The uncommitted edits, as a commit on no branch; HEAD if they touch no code that it has.
    pub fn latest(repository: &Repository, description: &str) -> Result<Fix> {
        let head = repository.commit("HEAD")?;
        if repository.is_bare() {
            return Fix::named(repository, &head);
        }
        let snapshot = repository.commit_of_checkout()?;
        let differences = repository.differences(&head, &snapshot)?;
        if differences.iter().all(|file| file.is_new() || !is_source_path(&file.path)) {
            return Fix::named(repository, &head);
        }
        // A commit's message guides the search for the inputs that show its bug.
        let message = if description.is_empty() { UNDESCRIBED } else { description };
        let revisions = repository.commit_as_user(&repository.parts_of(&snapshot)?.tree, &head, message)?;
        Ok(Fix { revisions, is_committed: false })
    }
}
