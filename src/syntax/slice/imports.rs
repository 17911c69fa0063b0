//! Follows the imports that a slice needs, and no others, into further cuts.

use std::sync::Arc;

use super::cut::{Cut, ImportRequest, Link, Want};
use super::{Reach, Slicer, Unsliceable};
use crate::syntax::globals::host_module;
use crate::syntax::outline::{Id, ImportStyle};
use crate::syntax::{Import, Module, Project};

/// An unlikely candidate is not worth parsing a larger file for.
const CHEAP_FILE: u64 = 256 << 10;

/// How many `export *` may lie between an import and what it names.
const DEEPEST_BARREL: u8 = 12;

impl Slicer<'_> {
    pub(super) fn serve(&mut self, from: usize, ImportRequest { link, import, property }: ImportRequest) {
        let importer = self.cuts[from].module.clone();
        let import = &importer.outline.imports[import as usize];
        if let Link::Pending(_) = self.cuts[from].links[link] {
            self.cuts[from].links[link] = self.link(&importer, &import.specifier, import.style, import.name.as_deref());
        }
        if let Link::Module(index, _) = self.cuts[from].links[link] {
            // Of a whole module, the property is the export.
            let (name, property) = match import.name.as_deref() {
                Some(name) => (Some(name), property.as_deref()),
                None => (property.as_deref(), None),
            };
            let is_plain_require = import.style == ImportStyle::Require;
            if !self.need_export(index, name, property, is_plain_require) && import.name.is_some() {
                let (name, specifier) = (name.unwrap_or_default(), &import.specifier);
                self.cuts[from].links[link] =
                    Link::Unmet(format!("needs `{name}` from \"{specifier}\", which does not export it"));
            }
        }
        if let (Link::Unmet(reason), Reach::Closed) = (&self.cuts[from].links[link], self.budget.reach) {
            self.budget.refusal = Some(Unsliceable::Unmet(reason.clone()));
        }
    }

    pub(super) fn need_exported_target(&mut self, path: &str) {
        let mut parts = path.split('.');
        self.need_export(0, parts.next(), parts.next(), false);
    }

    fn link(&mut self, importer: &Module, specifier: &str, style: ImportStyle, name: Option<&str>) -> Link {
        let style_name = match style {
            ImportStyle::Import if importer.path.ends_with(".mjs") => "node-import",
            ImportStyle::Import => "import",
            ImportStyle::Require => "require",
            ImportStyle::DefaultInterop => "default-interop",
            ImportStyle::StarInterop => "star-interop",
        };
        let how = format!("\"{style_name}\",{}", serde_json::json!(name));
        if let Some(host) = host_module(specifier) {
            return Link::Host(host, how);
        }
        match self.load(importer, specifier, style != ImportStyle::Import) {
            Ok(module) => Link::Module(self.cut_of(module), how),
            Err(why) => Link::Unmet(format!("needs \"{specifier}\", which {why}")),
        }
    }

    fn load(&mut self, importer: &Module, specifier: &str, is_require: bool) -> Result<Arc<Module>, String> {
        let is_likely = matches!(self.budget.reach, Reach::Full | Reach::Module);
        let resolve = if is_likely { Project::resolve_or_fetch } else { Project::resolve };
        let path = resolve(self.project, &importer.path, specifier, is_require);
        let import =
            Import { from: importer.path.clone(), specifier: specifier.into(), is_require, path: path.clone().ok() };
        if !self.imports.contains(&import) {
            self.imports.push(import);
        }
        let path = path?;
        if let Some(cut) = self.cuts.iter().find(|cut| cut.module.path == path) {
            return Ok(cut.module.clone());
        }
        if matches!(self.budget.reach, Reach::Closed | Reach::Cheap | Reach::Near | Reach::Roomy)
            && self.project.size(&path) > CHEAP_FILE
        {
            return Err("is too large to load during a search".into());
        }
        self.project.module(&path).map_err(|error| format!("cannot be loaded: {}", error.root_cause()))
    }

    fn cut_of(&mut self, module: Arc<Module>) -> usize {
        self.cuts.iter().position(|cut| cut.module.path == module.path).unwrap_or_else(|| {
            self.cuts.push(Cut::new(module));
            self.cuts.len() - 1
        })
    }

    /// Needs one export, or all. Returns whether the module may have it.
    fn need_export(
        &mut self,
        index: usize,
        name: Option<&str>,
        property: Option<&str>,
        is_plain_require: bool,
    ) -> bool {
        let module = self.cuts[index].module.clone();
        let outline = &module.outline;
        let want = |name: Option<&str>| name.and_then(|name| outline.name_id(name)).map_or(Want::Whole, Want::Property);
        if !outline.is_esm {
            self.need_commonjs(index, name, want(name), want(property), is_plain_require);
            return true;
        }
        let Some(name) = name else {
            for name in self.export_names(&module, DEEPEST_BARREL) {
                self.need_export(index, Some(&name), None, false);
            }
            return true;
        };
        if let Some(&(_, binding)) = outline.exports.iter().find(|(exported, _)| exported == name) {
            self.expose(index, name, Ok(binding));
            self.with_cutter(index, |cutter| cutter.need(binding, want(property)));
            return true;
        }
        let Some(specifier) = self.star_with(&module, name, DEEPEST_BARREL) else { return false };
        let link = self.link(&module, &specifier, ImportStyle::Import, Some(name));
        if let Link::Module(source, _) = link {
            self.need_export(source, Some(name), property, false);
        }
        if !self.cuts[index].exposed.iter().any(|(exposed, _)| exposed == name) {
            let link = self.cuts[index].add_link(link);
            self.expose(index, name, Err(link));
        }
        true
    }

    fn expose(&mut self, index: usize, name: &str, value: Result<Id, usize>) {
        if !self.cuts[index].exposed.iter().any(|(exposed, _)| exposed == name) {
            self.cuts[index].exposed.push((name.into(), value));
        }
    }

    fn need_commonjs(
        &mut self,
        index: usize,
        name: Option<&str>,
        want: Want,
        of_default: Want,
        is_plain_require: bool,
    ) {
        self.with_cutter(index, |cutter| {
            let outline = cutter.outline;
            if let Some(&(_, assigned)) = outline.exports.first() {
                return cutter.need(assigned, Want::Whole);
            }
            let Some(exports) = outline.global("module").or(outline.global("exports")) else { return };
            cutter.need_hidden_exports(exports);
            let provided =
                |cutter: &super::Cutter, want| matches!(want, Want::Property(name) if cutter.provides(exports, name));
            let marker = outline.name_id("__esModule").map_or(Want::Whole, Want::Property);
            if provided(cutter, marker) {
                cutter.need(exports, marker);
            }
            let is_module_itself = name == Some("default") && !is_plain_require && !provided(cutter, want);
            let want = if is_module_itself { of_default } else { want };
            cutter.need(exports, if provided(cutter, want) { want } else { Want::Whole });
        });
    }

    /// The `export *` that a name comes through. One that cannot be looked into is the last resort.
    fn star_with(&mut self, module: &Module, name: &str, depth: u8) -> Option<String> {
        let mut opaque = None;
        for specifier in module.outline.stars.iter().filter(|_| name != "default" && depth > 0) {
            match self.load(module, specifier, false) {
                Ok(source) if source.outline.is_esm => {
                    let has_it = source.outline.exports.iter().any(|(exported, _)| exported == name);
                    if has_it || self.star_with(&source, name, depth - 1).is_some() {
                        return Some(specifier.to_string());
                    }
                }
                _ => opaque = opaque.or(Some(specifier.to_string())),
            }
        }
        opaque.filter(|_| depth == DEEPEST_BARREL)
    }

    fn export_names(&mut self, module: &Module, depth: u8) -> Vec<String> {
        let mut names: Vec<String> = module.outline.exports.iter().map(|(name, _)| name.to_string()).collect();
        for specifier in module.outline.stars.iter().filter(|_| depth > 0) {
            if let Ok(source) = self.load(module, specifier, false) {
                names.extend(self.export_names(&source, depth - 1).into_iter().filter(|name| name != "default"));
            }
        }
        names
    }
}
