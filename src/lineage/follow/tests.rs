use super::*;
use crate::syntax::{Positions, Snapshot};

/// `«` marks the start of the function before the edit, and of its heir after.
fn followed(before: &str, after: &str) -> Result<()> {
    let project = |text: &str| {
        let files = [("a.js".to_owned(), text.replace('«', ""))].into();
        Project::from_snapshot(Snapshot { files, imports: Vec::new() })
    };
    let (old, new) = (project(before), project(after));
    let position = Positions::new(before).of(before.find('«').unwrap() as u32);
    let heir = follow(&old, &old.locate("a.js", &position.into()).unwrap(), &new)?;
    assert_eq!(Some(heir.range().start as usize), after.find('«'), "{after}\nled to {}", heir.expression());
    Ok(())
}

#[test]
fn an_edited_function_is_found_again() {
    for (before, after) in [
        ("export «function f(a){return a+1}", "function g(){}\n\nexport const f = «(b) => { return 2 + b };"),
        ("«function f(a){return a+1}\nuse(f)", "const k=2;\n«function plus(a){return a+k}\nuse(plus)"),
        (
            "«function f(a){return a+1}\nuse(f)",
            "function old(a){return a+1}\n«function f(a){return a?old(a):2}\nuse(f)",
        ),
        ("«function f(a){return a+1}\nexport {f as g}", "export «function g(b){return b+2}"),
        (
            "x(function(e){return e+1},«function(e){return e+1})",
            "y();x(function(e){return e+1},«function(e){return e+2})",
        ),
        ("x(«function(e){return e+1},function(e){return e+1})", "x(«function(e){return e+2},function(e){return e+1})"),
        ("a.map(«x => x + 1)", "import 'b';\na.map(«function (value) {\n  return Math.abs(value);\n})"),
        ("{let k=1;x(«e=>e+k)}{let k=1;x(e=>e+k)}", "{let k=22;x(«e=>e+k)}{let k=1;x(e=>e+k)}"),
        ("function f(s){out(«s.trim().replace(/a/g,'b'))}", "function f(s){out(«s.trim().replace(/a/g,'b').trim())}"),
        (
            "function f(s){out(«s.trim().replace(/a/g,'b'))}",
            "«function g(t){return t.trim().replace(/[ac]/g,'b')}\nfunction f(s){out(g(s))}",
        ),
    ] {
        followed(before, after).unwrap_or_else(|error| panic!("{after}: {error}"));
    }
}

#[test]
fn a_deleted_function_or_a_decoy_has_no_heir() {
    for (before, after, why) in [
        ("export «function f(a){return a+1}", "export function g(a){return a+2}", "export `f` is gone"),
        ("«function f(a){return a+1}\nmodule.exports={f}", "function g(a){return a+2}\nmodule.exports={g}", "is gone"),
        ("«function f(a){return a+1}\nuse(f)", "use(f)", "is gone"),
        ("«function f(a){return a+1}\nuse(f)", "function g(a){return a+2}\nuse(f)", "no longer defined"),
        (
            "«function f(a){return a+1}\nuse(f)",
            "function f(a){return a+2}\nfunction g(a){return 1+a}\nuse(g)",
            "nothing uses",
        ),
        (
            "«function f(a){return a+1}\nuse(f)",
            "function f(a){return a+2}\nfunction g(a){return a+1}\nf;use(g)",
            "still there",
        ),
        (
            "function f(s){out(«s.trim().replace(/a/g,'b'))}",
            "function g(s){out(s.trim().replace(/c/g,'b'))}\nfunction f(s){out(s)}",
            "is gone",
        ),
        ("x(«e=>e+1)", "x(e=>e+2);x(e=>e+1)", "still there"),
    ] {
        let error = followed(before, after).expect_err(after).to_string();
        assert!(error.contains(why), "{after}: {error}");
    }
}
