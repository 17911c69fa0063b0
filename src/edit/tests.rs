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
            assert!(crate::process::Job::new(["git", "apply"], &folder).stdin(patch.diff()).run().unwrap().succeeded());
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

#[test]
fn other_encodings_are_kept_and_can_be_undone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let latin1 = (b"caf\xe9 one \xe9".to_vec(), b"caf\xe9 two \xe9".to_vec());
    for (before, after) in [(utf16("\u{feff}é one"), utf16("\u{feff}é two")), latin1] {
        fs::write(&path, &before).unwrap();
        let patch = plan(folder.path(), &[hunk("a", "one", "two")], any_path).unwrap();
        patch.apply().unwrap();
        assert_eq!(fs::read(&path).unwrap(), after);
        serde_json::from_str::<Patch>(&serde_json::to_string(&patch).unwrap()).unwrap().undo().unwrap();
        assert_eq!(fs::read(&path).unwrap(), before);
    }
    let garbling = plan(folder.path(), &[hunk("a", "\u{fffd} one", "\u{fffd} two")], any_path);
    assert!(format!("{:#}", garbling.unwrap_err()).contains("not UTF-8"));
}

#[test]
fn a_patch_that_the_first_release_stored_can_be_undone() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::write(root.join("a"), "two").unwrap();
    let files = serde_json::json!([{"path": "a", "before": "one", "after": "two"}]);
    let stored = serde_json::json!({"version": 1, "root": root, "files": files});
    serde_json::from_value::<Patch>(stored).unwrap().undo().unwrap();
    assert_eq!(fs::read_to_string(root.join("a")).unwrap(), "one");
}
