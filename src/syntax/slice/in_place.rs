//! For Node: a whole file, with code at its end that hands over one function. `js/node-runner.mjs` reads it.
//!
//! The top level is the file's own. Only the scopes between it and the function are rebuilt, as in a slice.

use serde_json::json;

use super::cut::{Budget, Cut, FunctionAccess, Link, Want};
use super::{Reach, Slicer, Unsliceable, writer};
use crate::syntax::outline::UnitKind;
use crate::syntax::{Candidate, Project, Target};

impl Candidate {
    /// The code of its file, in the file's own dialect.
    pub fn instrumented(&self, project: &Project) -> Result<String, Unsliceable> {
        let budget = Budget {
            reach: Reach::Full,
            bytes: usize::MAX,
            helpers: usize::MAX,
            looks: usize::MAX,
            refusal: None,
            left_out: Vec::new(),
        };
        let mut slicer = Slicer { project, cuts: vec![Cut::new(self.module.clone())], budget, imports: Vec::new() };
        (slicer.cuts[0].wanted_instance, slicer.cuts[0].is_in_place) = (self.instance.clone(), true);
        let member = slicer.with_cutter(0, |cutter| {
            cutter.start(&self.target);
            let Target::Function(id) = self.target else { return None };
            let FunctionAccess::Member(unit) = cutter.access(id) else { return None };
            // The real constructor runs, and needs its arguments.
            cutter.need(cutter.cut.receiver, Want::Whole);
            Some(unit)
        });
        slicer.settle()?;
        let (cut, outline) = (&slicer.cuts[0], &self.module.outline);
        let reason_of = |link: &Link| if let Link::Unmet(reason) = link { reason.clone() } else { String::new() };
        let links: Vec<String> = cut.links.iter().map(reason_of).collect();
        let mut code = self.module.scripts();
        if let Some(member) = member.map(|unit| outline.unit(unit)) {
            // The real member has no traps in it, so what it lacks would silently be undefined.
            if let Some(link) = outline
                .references_in(member.range)
                .find_map(|reference| cut.link_of(reference).filter(|_| reference.binding == cut.receiver))
            {
                return Err(Unsliceable::Unmet(links[link].clone()));
            }
            if let UnitKind::Member { name, is_static, .. } = member.kind {
                code.insert_str(member.range.end as usize, &writer::private_getter(outline.name(name), is_static));
            }
        }
        let run = slicer.with_cutter(0, |cutter| writer::handover(cutter, &self.target));
        Ok(format!("{code}\n;globalThis.$fixrelay={{links:{},run:{run}}};", json!(links)))
    }
}
