//! A fix to something that the copy shares with other code.

use fixrelay::relay::transplant;
use fixrelay::repo::Tree;
use fixrelay::syntax::{Project, Selector};

use super::{File, Fix};
use crate::world::World;

const SOURCE: &str = "const SPECIAL = /[\",]/;
export §function csvCell(text) {
  return SPECIAL.test(text) ? JSON.stringify(text) : text;
}
";

fn fix() -> Fix {
    let file = |text: &str| File::new("source.js", text);
    Fix { before: file(SOURCE), after: file(&SOURCE.replace(",]", ",;]")), inputs: Vec::new() }
}

/// The first proposal changes what is shared, and the second is `expected`.
#[track_caller]
fn assert_unshared(path: &str, copy: &str, expected: &str) {
    let attempts = fix().attempts(&File::new(path, copy));
    assert_eq!(attempts[0].1.text, copy.replace(",]", ",;]"));
    assert_eq!(attempts[1].1.text, expected);
}

#[test]
fn a_shared_constant_is_declared_again_below_itself() {
    assert_unshared(
        "copy.ts",
        "const UNSAFE: RegExp = /[\",]/; // Needs quotes.
export const tags = (text: string) => text.split(UNSAFE);
export §function toCell(text: string) {
  return UNSAFE.test(text) ? JSON.stringify(text) : text;
}
",
        "const UNSAFE: RegExp = /[\",]/; // Needs quotes.
const TO_CELL_UNSAFE: RegExp = /[\",;]/;
export const tags = (text: string) => text.split(UNSAFE);
export §function toCell(text: string) {
  return TO_CELL_UNSAFE.test(text) ? JSON.stringify(text) : text;
}
",
    );
    assert_unshared(
        "copy.js",
        "var r=/[\",]/,t=function(e){return e.split(r)};§function n(e){return r.test(e)?JSON.stringify(e):e}",
        "var r=/[\",]/,nR=/[\",;]/,t=function(e){return e.split(r)};§function n(e){return nR.test(e)?JSON.stringify(e):e}",
    );
}

#[test]
fn a_shared_helper_is_copied_with_the_constant_that_it_uses() {
    assert_unshared(
        "copy.js",
        "const marks = /[\",]/;

export function isSpecial(text) {
  return marks.test(text);
}

§function cell(text) {
  return isSpecial(text) ? JSON.stringify(text) : text;
}
",
        "const marks = /[\",]/;
const cellMarks = /[\",;]/;

export function isSpecial(text) {
  return marks.test(text);
}

function isSpecialForCell(text) {
  return cellMarks.test(text);
}

§function cell(text) {
  return isSpecialForCell(text) ? JSON.stringify(text) : text;
}
",
    );
}

#[test]
fn a_shared_field_gets_a_neighbour() {
    assert_unshared(
        "copy.js",
        "export class Table {
  #marks = /[\",]/;
  tags(text) {
    return text.split(this.#marks);
  }
  §cell(text) {
    return this.#marks.test(text) ? JSON.stringify(text) : text;
  }
}
",
        "export class Table {
  #marks = /[\",]/;
  #cellMarks = /[\",;]/;
  tags(text) {
    return text.split(this.#marks);
  }
  §cell(text) {
    return this.#cellMarks.test(text) ? JSON.stringify(text) : text;
  }
}
",
    );
}

#[test]
fn a_constant_that_only_the_copy_uses_is_not_copied() {
    let attempts = fix().attempts(&File::new("copy.js", SOURCE));
    assert!(attempts.iter().all(|(_, file)| !file.text.contains("CSV_CELL")));
}

#[test]
fn an_imported_constant_is_declared_above_the_copy() {
    let function = |name: &str| {
        format!("export function cell(text) {{\n  return {name}.test(text) ? JSON.stringify(text) : text;\n}}\n")
    };
    for (import, name, left) in [
        ("import { SPECIAL } from './marks';\n", "SPECIAL", ""),
        ("import { SPECIAL as UNSAFE, other } from './marks';\n", "UNSAFE", "import { other } from './marks';\n"),
    ] {
        let world = World::new();
        world.write("app/marks.js", "export const SPECIAL = /[\",]/;\nexport const other = 1;\n");
        world.write("app/cell.js", format!("{import}{}", function(name)));
        let project = Project::new(Tree::open(&world.path("app")).unwrap());
        let copy = project.locate("cell.js", &Selector::Name("cell".into())).unwrap();
        let proposals = transplant::proposals(&fix().source(), &[], &project, &copy).unwrap();
        let expected = format!("{left}const CELL_SPECIAL = /[\",;]/;\n\n{}", function("CELL_SPECIAL"));
        let patched = proposals[1].patched(&project).unwrap();
        assert_eq!(patched.keys().collect::<Vec<_>>(), ["cell.js"]);
        assert_eq!(String::from_utf8_lossy(&patched["cell.js"]), expected);
    }
}

#[test]
fn a_unit_is_added_only_after_the_unit_that_it_follows_in_the_source() {
    let size = |units: &str, step: &str| {
        let code = format!(
            "§function size(n) {{\n  const units = [{units}];\n  const step = {step};\n  return n / 1024 ** step + units[step];\n}}\n"
        );
        File::new("size.js", &code)
    };
    let (step, clamped) =
        ("Math.floor(Math.log2(n) / 10)", "Math.min(Math.floor(Math.log2(n) / 10), units.length - 1)");
    let after = size("'B', 'KB', 'MB', 'GB', 'TB'", clamped);
    let fix = Fix { before: size("'B', 'KB', 'MB', 'GB'", step), after, inputs: Vec::new() };
    let transplants = |units: &str| {
        let attempts = fix.attempts(&size(units, step)).into_iter();
        attempts
            .filter(|(method, _)| *method == transplant::Method::Transplant)
            .map(|(_, file)| file.text)
            .collect::<Vec<_>>()
    };
    for units in ["'bps', 'Kbps', 'Mbps', 'Gbps'", "'B', 'KiB', 'MiB'", "'B', 'KB', 'MB', 'GB', 'TB', 'PB'"] {
        let texts = transplants(units);
        assert_eq!(texts[0], size(units, clamped).text);
        assert!(texts.iter().all(|text| text.contains(&format!("[{units}]"))), "{texts:#?}");
    }
    assert!(transplants("'Bytes', 'kB', 'MB', 'GB'").contains(&size("'Bytes', 'kB', 'MB', 'GB', 'TB'", clamped).text));
}

#[test]
fn a_new_field_is_declared_in_the_class_of_the_copy() {
    let before = "export §class Job {\n  run(task) {\n    return task();\n  }\n}\n";
    let after = before
        .replace("  run", "  #runs = 0;\n  run")
        .replace("    return", "    if (this.#runs++) return;\n    return");
    let fix = Fix { before: File::new("source.js", before), after: File::new("source.js", &after), inputs: Vec::new() };
    let attempts =
        fix.attempts(&File::new("copy.js", "export §class Once {\n  run(work) {\n    return work();\n  }\n}\n"));
    let expected = "export §class Once {
  #runs = 0;

  run(work) {
    if (this.#runs++) return;
    return work();
  }
}
";
    assert_eq!(attempts[0].1.text, expected);
}
