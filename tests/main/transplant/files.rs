//! Files as people really save them.

use fixrelay::relay::transplant;
use fixrelay::repo::Tree;
use fixrelay::syntax::{Project, Selector};

use super::{File, Fix, spec};
use crate::csv;
use crate::world::World;

#[test]
fn a_crlf_file_gets_the_same_fix_in_its_own_line_ends() {
    let crlf = |file: &File| File::new(&file.path, &file.text.replace('\n', "\r\n"));
    for spec in spec::all() {
        let windows_source = Fix { before: crlf(&spec.fix.before), after: crlf(&spec.fix.after), ..spec.fix.clone() };
        for [copy, fixed] in spec.copies() {
            for (fix, copy, fixed) in [(&spec.fix, crlf(&copy), crlf(&fixed)), (&windows_source, copy, fixed)] {
                assert!(fix.attempts(&copy).iter().any(|(_, file)| file.text == fixed.text), "{:?}", fixed.text);
            }
        }
    }
}

#[test]
fn a_byte_order_mark_an_encoding_and_stray_bytes_stay() {
    let marked = |code: &str| File::new("index.js", &code.replace("function", "§function"));
    let fix = Fix { before: marked(csv::BUGGY), after: marked(&csv::fixed(csv::BUGGY)), inputs: Vec::new() };
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |code| format!("\u{feff}// é 😀\n{code}").into(),
        |code| [b"// caf\xe9 \xf0\x9f\n", code.as_bytes(), b"// \xff\n"].concat(),
        |code| format!("\u{feff}// é 😀\n{code}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |code| format!("\u{feff}// é 😀\n{code}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let world = World::new();
        world.write("app/my cells.js", encode(csv::BUGGY));
        let project = Project::new(Tree::open(&world.path("app")).unwrap());
        let copy = project.locate("my cells.js", &Selector::Name("csvCell".into())).unwrap();
        let proposals = transplant::proposals(&fix.source(), &[], &project, &copy).unwrap();
        assert_eq!(proposals[0].patched(&project).unwrap()["my cells.js"], encode(&csv::fixed(csv::BUGGY)));
    }
}

#[test]
fn a_constant_in_another_file_is_fixed_there() {
    let marked = |code: &str| File::new("index.js", &code.replace("function", "§function"));
    let fix = Fix { before: marked(csv::BUGGY), after: marked(&csv::fixed(csv::BUGGY)), inputs: Vec::new() };
    let world = World::new();
    let constant = "export const SPECIAL = /[\",]/;\n";
    world.write("app/special.ts", constant);
    let user = csv::BUGGY.replace("/[\",]/", "UNSAFE");
    world.write("app/cell.ts", format!("import {{ SPECIAL as UNSAFE }} from './special';\n{user}"));
    let project = Project::new(Tree::open(&world.path("app")).unwrap());
    let copy = project.locate("cell.ts", &Selector::Name("csvCell".into())).unwrap();
    let proposals = transplant::proposals(&fix.source(), &[], &project, &copy).unwrap();
    assert_eq!(proposals[0].patched(&project).unwrap(), [("special.ts".into(), csv::fixed(constant).into())].into());
}
