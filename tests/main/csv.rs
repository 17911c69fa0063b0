//! The fix that most tests carry: a CSV cell with a line break must be quoted.

use serde_json::{Value, json};

use crate::world::World;

pub const BUGGY: &str = r#"export function csvCell(value) {
  const text = String(value);
  return /[",]/.test(text) ? '"' + text.replace(/"/g, '""') + '"' : text;
}
"#;

pub fn fixed(code: &str) -> String {
    code.replace(r#"[",]"#, r#"[",\n]"#)
}

pub fn cases() -> Value {
    json!([
        {"id": "plain", "kind": "control", "args": ["a"], "expected": "a"},
        {"id": "comma", "kind": "control", "args": ["a,b"], "expected": "\"a,b\""},
        {"id": "quote", "kind": "control", "args": ["say \"hi\""], "expected": "\"say \"\"hi\"\"\""},
        {"id": "line", "kind": "regression", "args": ["a\nb"], "expected": "\"a\nb\""},
    ])
}

impl World {
    /// Commits a function before and after its fix to the repository `source`, and captures it as the latest run.
    pub fn capture(&self, before: &str, after: &str, name: &str, cases: Value) {
        self.commit("source", &[("index.js", before), ("LICENSE", "Free to copy.\n")]);
        self.commit("source", &[("index.js", after)]);
        let request = json!({
            "source": "source", "before": "HEAD^", "after": "HEAD", "entry": "index.js", "exportName": name,
            "instruction": "Carry the fix.", "cases": cases,
        });
        self.run(&["capture", "--json", &request.to_string()]).ok();
    }

    /// A world whose latest run has the witness of the CSV fix.
    pub fn with_csv_witness() -> World {
        let world = World::new();
        world.capture(BUGGY, &fixed(BUGGY), "csvCell", cases());
        world
    }
}
