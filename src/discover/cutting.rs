//! Cuts the slices that triage runs, and notes what they depend on.

use serde::{Deserialize, Serialize};

use crate::syntax::{Candidate, Import, Project, Reach, Slice, Unsliceable};

/// What a result depends on besides the content of its own file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Dependencies {
    /// Every import that was looked up.
    pub imports: Vec<Import>,
    /// It depends on which files the project has.
    pub searched_project: bool,
}

impl Dependencies {
    pub fn is_empty(&self) -> bool {
        self.imports.is_empty() && !self.searched_project
    }
}

/// The reach that code gets which has no likeness to the source.
pub fn smallest_reach(is_generated: bool) -> Reach {
    if is_generated { Reach::Closed } else { Reach::Cheap }
}

/// A slice for each instance.
pub fn cut(
    project: &Project,
    candidate: &Candidate,
    reach: Reach,
    dependencies: &mut Dependencies,
) -> Result<Vec<Slice>, Unsliceable> {
    let imports = &mut dependencies.imports;
    let first = match candidate.slice_noting(project, reach, imports) {
        Err(Unsliceable::TooLarge) if reach == Reach::Cheap => {
            return cut(project, candidate, Reach::Near, dependencies);
        }
        first => first?,
    };
    let as_instance = |instance: &String| Candidate { instance: Some(instance.clone()), ..candidate.clone() };
    let others = first.instances.iter().skip(1).map(as_instance);
    let mut slices: Vec<Slice> = others.filter_map(|other| other.slice_noting(project, reach, imports).ok()).collect();
    dependencies.searched_project |= first.searched_project;
    slices.insert(0, first);
    Ok(slices)
}
