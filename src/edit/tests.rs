use std::fs;

use super::*;

fn hunk(file: &str, search: &str, replace: &str) -> Hunk {
    Hunk { file: file.into(), search: search.into(), replace: replace.into() }
}

#[test]
fn random_edits_keep_the_style_apply_with_git_and_undo() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a b.js");
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..300 {
        let words = ["", "é", "  文档", "\t}", "x = 1;"];
        let mut lines: Vec<String> =
            (0..random.usize(1..12)).map(|number| format!("<{number}>{}", words[random.usize(..5)])).collect();
        let (mark, ending) = (["", "\u{feff}"][random.usize(..2)], ["\n", "\r\n"][random.usize(..2)]);
        let last = if lines.len() == 1 || random.bool() { ending } else { "" };
        let save = |lines: &[String]| format!("{mark}{}{last}", lines.join(ending));
        let before = save(&lines);
        fs::write(&path, &before).unwrap();
        let start = random.usize(..lines.len());
        let range = start..=random.usize(start..lines.len());
        let new: Vec<String> = (0..random.usize(1..4)).map(|number| format!("new {number}")).collect();
        let quoted_ending = ["\n", "\r\n"][random.usize(..2)];
        let edit = hunk("a b.js", &lines[range.clone()].join(quoted_ending), &new.join(quoted_ending));
        lines.splice(range, new);

        let patch = plan(folder.path(), &[edit], any_path).unwrap();
        if round % 10 == 0 {
            crate::process::Git::new(&folder, ["apply"]).with(|job| job.stdin(patch.diff())).output().unwrap();
        } else {
            patch.apply().unwrap();
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), save(&lines));
        patch.undo().unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), before);
    }
}

#[test]
fn bad_hunks_and_paths_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("root");
    fs::create_dir_all(root.join(".git")).unwrap();
    fs::write(root.join("a"), "aaa b").unwrap();
    fs::write(root.join("guarded"), "x").unwrap();
    for (link, target) in [("out", ".."), ("meta", ".git"), ("alias", "guarded"), ("dangling", "../nothing")] {
        std::os::unix::fs::symlink(target, root.join(link)).unwrap();
    }
    let guard = |path: &Path| if path == Path::new("guarded") { bail!("guarded") } else { Ok(()) };
    for (edit, cause) in [
        (hunk("a", "aa", "x"), "more than once"),
        (hunk("a", "c", "x"), "not in the file"),
        (hunk("a", "", "x"), "the file exists"),
        (hunk("a", "b", "b"), "change nothing"),
        (hunk("a", "b", "[REDACTED]"), "hidden secret"),
        (hunk("missing", "b", "x"), "no such file"),
        (hunk("../x", "", "x"), "outside"),
        (hunk(folder.path().join("x").to_str().unwrap(), "", "x"), "outside"),
        (hunk("out/x", "", "x"), "outside"),
        (hunk("dangling", "", "x"), "broken link"),
        (hunk(".GIT/config", "", "x"), "nothing in .git"),
        (hunk("meta/config", "", "x"), "nothing in .git"),
        (hunk("alias", "x", "y"), ": guarded"),
    ] {
        let error = format!("{:#}", plan(&root, &[edit], guard).unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_patch_is_all_or_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (root, read) = (folder.path(), || fs::read_to_string(folder.path().join("a")).unwrap());
    fs::write(root.join("a"), "one").unwrap();
    // The last file cannot be written, because the one before takes its folder's name.
    let clashing = [hunk("a", "one", "two"), hunk("b", "", "x"), hunk("b/c", "", "x")];
    plan(root, &clashing, any_path).unwrap().apply().unwrap_err();
    assert!(read() == "one" && !root.join("b").exists());

    let patch = plan(root, &[hunk("new/b", "", "x"), hunk("a", "one", "two"), hunk("./a", "two", "three")], any_path);
    let patch = patch.unwrap();
    patch.apply().unwrap();
    fs::write(root.join("a"), "later work").unwrap();
    assert!(patch.undo().unwrap_err().to_string().contains("a has changed"));
    fs::write(root.join("a"), "three").unwrap();
    patch.undo().unwrap();
    assert!(read() == "one" && !root.join("new").exists());
}
