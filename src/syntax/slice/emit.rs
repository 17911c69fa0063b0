//! Puts a slice together from what is kept of each file. `js/modules.js` reads the result.

use std::fmt::Write;

use serde_json::json;

use super::cut::{Cut, Link};
use super::writer::module_code;
use super::{Piece, Reach, Slice, Slicer, Unsliceable};
use crate::syntax::{Candidate, Target, globals};

impl Slicer<'_> {
    pub(super) fn emit(mut self, candidate: &Candidate) -> Result<Slice, Unsliceable> {
        let target = &candidate.target;
        let (mut code, mut pieces) = (String::from("return ["), Vec::new());
        let dead_end = match (target, self.budget.reach) {
            (Target::Function(id), Reach::Cheap | Reach::Near | Reach::Roomy) => self.dead_end_of(*id),
            _ => None,
        };
        let may_run = dead_end.as_ref().is_none_or(|end| end.is_lack_of_world);
        for index in (0..self.cuts.len()).filter(|_| may_run) {
            let target = Some(target).filter(|_| index == 0);
            let (run, ranges) = self.with_cutter(index, |cutter| module_code(cutter, target))?;
            let mut without_world = String::new();
            if self.with_cutter(index, |cutter| cutter.do_without_world()) {
                let (code, _) = self.with_cutter(index, |cutter| module_code(cutter, target))?;
                without_world = format!("withoutWorld:{},", json!(code));
            }
            let cut = &self.cuts[index];
            let links = cut.links.iter().map(|link| match link {
                Link::Unmet(reason) => json!(reason).to_string(),
                Link::Pending(_) => json!("uses an import that was not loaded").to_string(),
                Link::Module(index, how) => format!("[{index},{how}]"),
                Link::Host(name, how) => format!("[\"{name}\",{how}]"),
                Link::World(_) => json!("").to_string(),
            });
            let (is_esm, links) = (cut.module.outline.is_esm, links.collect::<Vec<_>>().join(","));
            // V8 compiles a function in brackets at once, and an imported file may never start.
            let bare = run.strip_prefix('(').and_then(|run| run.strip_suffix(')'));
            let run = bare.filter(|_| index > 0).unwrap_or(&run);
            let _ = write!(code, "{{esm:{is_esm},links:[{links}],{without_world}run:{run}}},");
            let outside_focus = ranges.into_iter().filter(|range| *range != cut.focus);
            let ranges = Some(cut.focus).into_iter().chain(outside_focus).filter(|range| !range.is_empty());
            pieces.extend(ranges.map(|range| Piece { file: cut.module.path.clone(), range }));
        }
        code += "]";
        let changes_globals = self.cuts.iter().any(|cut| cut.changes_globals);
        let has_host_link = self.cuts.iter().flat_map(|cut| &cut.links).any(|link| matches!(link, Link::Host(..)));
        let loads_lazily = has_host_link || globals::may_load_lazily(&code);
        let is_typescript = self.cuts.iter().any(|cut| cut.module.outline.language.typescript);
        let does_work = has_host_link || self.cuts.iter().any(Cut::does_work);
        let first = self.cuts.swap_remove(0);
        let (instance, instances, searched_project) = (first.instance, first.instances, first.searched_project);
        Ok(Slice {
            code,
            pieces,
            instances,
            instance,
            arity: candidate.arity(),
            imports: self.imports,
            searched_project,
            left_out: self.budget.left_out,
            changes_globals,
            calls_eval: first.calls_eval,
            loads_lazily,
            is_typescript,
            does_work,
            dead_end,
        })
    }
}
