//! These only read command lines; none is run.

use super::*;

#[test]
fn commands_that_only_read_are_safe_to_repeat() {
    let lines = "ls -la *.js@cat a | grep -i b | sort -rn | uniq -c@cd a && git -C b status -s@git log -3 --oneline a..b@\
        find . -name '*.js' -mtime -2@git branch -vv@grep a b 2>/dev/null@echo $HOME >&2@git stash list@wc -l < a";
    for line in lines.split('@') {
        assert!(is_safe_to_repeat(line, Path::new("/")), "{line}");
    }
}

#[test]
fn a_reading_program_is_not_safe_in_a_form_that_writes_or_runs() {
    let lines = "echo a > b@echo a >> b@echo a >&b@ls &>b@cat <> a@> a@ls; > a@> a ls@ls $(a)@ls `a`@ls \"$(a)\"@cat <(a)@\
        ls (a)@ls & a@ls || a@ls\na@ls | a@./ls@A=1 ls@export PATH=.; ls@sudo ls@sort -o a b@sort -ro a b@sort *@\
        sort --out=a b@uniq a b@find . -delete@find . -exec a {} +@find . -fprint a@find $A@git diff --output=a@\
        git log --outp=a@git -c a=b status@git branch a@git branch -D a@git tag a@git remote add a b@git stash@\
        cat < /dev/tcp/a/1@echo $'\\'' ; a ; echo '\\'@echo ${a:=b}@cat <<A\n$(b)\nA@ls 'a@python -m pip install a@\
        ls < $(a)@ls 2>&$(a)@@mkdir a@npm test";
    for line in lines.split('@') {
        assert!(!is_safe_to_repeat(line, Path::new("/")), "{line}");
    }
}

#[test]
fn yes_covers_harmless_remedies_and_the_named_command() {
    let objection = |line: &str, named: &str| {
        let later_steps = usize::from(line.ends_with(" && publish"));
        objection(line, Path::new("/"), named, later_steps, &[named.to_owned(), "publish".to_owned()])
    };
    for (line, named) in [
        ("mkdir -p a && cp b a/", "cp b a/"),
        ("chmod +x ./run.sh && ./run.sh a", "run.sh a"),
        ("git status && publish", "git statsu"),
        ("npm install && npm test && publish", "npm test"),
        ("python3 app.py", "pyhton3 app.py"),
        ("npm install && node app.js", "node app.js"),
        ("git push --set-upstream origin work", "git push"),
        ("git stash && git checkout main", "git checkout main"),
        (".venv/bin/python -m pip install -r requirements.txt", ""),
    ] {
        assert_eq!(objection(line, named), None, "{line}");
    }
    for (line, named) in [
        ("rm -r a", "rm a"),
        ("rm -rf a", "rn -rf a"),
        ("npm run deploy", "npm run deplyo"),
        ("git push -f", "git psuh -f"),
        ("git push --set-upstream origin +work", "git push"),
        ("git checkout etc", "git chekcout etc"),
        ("git checkout .", "git chekcout ."),
        ("git pull origin +a:b", "git pul origin +a:b"),
        ("cd build && rm -r a", "rm -r a"),
        ("npm install chalk", ""),
        ("npx tool a", "tool a"),
        ("mkdir -p a && sudo cp b a/", "sudo cp b a/"),
        ("a || b", "a || b"),
        ("git add .env && publish", "git add .evn"),
        ("ls backup.tar && publish", "ls backups.tar"),
        ("ls a && publish", "cat a"),
        ("mkdir -p mnt/usb && cp a mnt/usb/ && publish", "cp a mnt/usb/"),
        ("git stash && git checkout main && publish", "git checkout main"),
        ("git stash --include-untracked && git merge a", "git merge a"),
    ] {
        assert!(objection(line, named).is_some(), "{line}");
    }
}

#[test]
fn getting_round_a_protection_is_refused_unless_the_user_did() {
    for line in
        ["git commit --no-verify", "git commit -nm a", "HUSKY=0 git push", "ssh-keygen -f a -R b", "rm known_hosts"]
    {
        assert!(protections::is_bypassed(line, "git commit") && !protections::is_bypassed(line, line), "{line}");
    }
}
