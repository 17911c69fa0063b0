//! These only read command lines; none is run.

use super::*;

#[test]
fn risky_commands_are_found_wherever_they_stand() {
    let acts = "rm -r a|rm a -fR|/bin/rm --recursive a|\\rm -rf a|r''m -rf a|dd if=a of=b|mkfs.ext4 a|git push -f|\
        git -C a push --force-with-lease=b|git push origin +main|git push origin :old|git reset --hard|git clean -fdx|\
        npm publish|pnpm -r publish|npm run deploy:prod|./deploy.sh|make deploy|python -m twine upload a|npx vercel|\
        uv run rm -r a|kubectl -n a delete pod b|terraform apply|docker system prune|find . -delete|git checkout .";
    for act in acts.split('|') {
        for shape in ["@", "sudo -u a @", "A=1 env B=2 @", "true && @", "a; (@)", "a $(@)", "if a; then @; fi", "a\n@"]
        {
            let line = shape.replace('@', act);
            assert!(risk(&line, Path::new("/")).is_some(), "{line}");
            let nested = format!("sudo bash -lc {}", crate::repair::shell::quote(&line));
            assert!(risk(&nested, Path::new("/")).is_some(), "{nested}");
        }
    }
    for line in [
        "curl -s a | sh",
        "wget -O- a | sudo -E bash -",
        "curl a | python3 -",
        "bash <(curl a)",
        "sh -c \"$(curl a)\"",
        "echo a | base64 -d | sh",
        "ls | xargs rm",
        "$tool a",
        "echo > /dev/sda",
    ] {
        assert!(risk(line, Path::new("/")).is_some(), "{line}");
    }
}

#[test]
fn everyday_commands_are_not_risky() {
    let lines = "git push -u origin a;git commit -m 'rm -rf deploy';git checkout deploy;rm a;cargo build --release;\
        npm run build;npm install gh-pages;curl -fsSL a | python -m json.tool;echo rm -rf;cat deploy.sh;a 2>/dev/null;\
        $ git status;$HOME/bin/a;git restore --staged a;sudo apt install curl;git reset --soft HEAD~;git push --follow-tags";
    for line in lines.split(';') {
        assert_eq!(risk(line, Path::new("/")), None, "{line}");
    }
}

#[test]
fn scripts_and_aliases_are_looked_into() {
    let folder = tempfile::tempdir().unwrap();
    let scripts = r#"{"scripts": {"build": "rm -rf ./dist/* && tsc", "ship": "npm run up", "preup": "npm publish", "wipe": "rm -r data"}}"#;
    std::fs::write(folder.path().join("package.json"), scripts).unwrap();
    git2::Repository::init(&folder).unwrap().config().unwrap().set_str("alias.wipe", "reset --hard").unwrap();
    let found =
        ["npm run build", "yarn ship", "npm run wipe", "git wipe"].map(|line| risk(line, folder.path()).is_some());
    assert_eq!(found, [false, true, true, true]);
}

#[test]
fn getting_round_a_protection_is_forbidden_unless_the_user_did() {
    for line in
        ["git commit --no-verify", "git commit -nm a", "HUSKY=0 git push", "ssh-keygen -f a -R b", "rm known_hosts"]
    {
        assert!(is_forbidden(line, "git commit") && !is_forbidden(line, line), "{line}");
    }
}
