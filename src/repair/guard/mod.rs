//! Recognises commands that destroy something or act on the outside world, wherever in a line they hide.

mod acts;

use std::path::Path;

use super::among;
use super::project::PackageJson;
use super::shell::{ShellLine, SimpleCommand, is_assignment, subcommand_index, tool_name};

/// Programs and keywords that run one of their later arguments.
const WRAPPERS: &str = "sudo doas su pkexec runuser env time nice ionice nohup setsid stdbuf timeout command builtin \
    exec eval xargs parallel watch flock chroot busybox find fd ssh npx bunx pnpx uvx pipx cross-env dotenv \
    concurrently caffeinate strace noglob if then elif else while until do ! { begin and or not $ trap";
const SHELLS: &str = "sh bash zsh dash ksh ash fish csh tcsh";
const INTERPRETERS: &str = "python node ruby perl php deno bun";
const DOWNLOADERS: &str = "curl wget fetch http https xh";
const BUILD_PRODUCTS: &str = "dist build out lib coverage .next .nuxt .cache .turbo .svelte-kit";

/// Why a command line needs a confirmation of its own, as in "It deletes a folder tree".
pub fn risk(line: &str, folder: &Path) -> Option<&'static str> {
    Search { folder, depth: 0, in_script: false }.line(line)
}

/// Whether it gets round a protection. Such a remedy is never offered.
pub fn is_forbidden(remedy: &str, original: &str) -> bool {
    const MARKS: &str = "--no-verify core.hookspath husky=0 husky_skip_hooks lefthook=0 .git/hooks .husky known_hosts \
        stricthostkeychecking userknownhostsfile sslverify git_ssl_no_verify node_tls_reject_unauthorized strict-ssl";
    let bypasses = |line: &str| {
        let commands = ShellLine::parse(line).commands;
        let in_words = commands.iter().any(|command| {
            let has = |wanted: &str| command.words.iter().any(|word| tool_name(&word.text) == wanted);
            let has_flag = |letter| command.words.iter().any(|word| acts::is_short_flag(&word.text, letter));
            has("commit") && (has_flag('n') || command.words.iter().any(|word| word.text.starts_with("SKIP=")))
                || has("ssh-keygen") && has_flag('R')
                || has("pre-commit") && has("uninstall")
        });
        let text = line.to_lowercase().replace(['\'', '"', '\\'], "");
        let marks = MARKS.split_whitespace().map(|mark| text.contains(mark));
        marks.chain([in_words, text.contains("ssh-keygen -r")]).collect::<Vec<bool>>()
    };
    bypasses(remedy).into_iter().zip(bypasses(original)).any(|(now, before)| now && !before)
}

#[derive(Clone, Copy)]
struct Search<'a> {
    folder: &'a Path,
    depth: usize,
    /// Inside a package.json script, where clearing build products is routine.
    in_script: bool,
}

impl Search<'_> {
    fn line(self, text: &str) -> Option<&'static str> {
        let line = ShellLine::parse(text);
        let is_huge = line.commands.iter().any(|command| command.words.len() > 2000);
        if self.depth > 6 || is_huge || line.unclosed_quote && text.contains('\n') {
            return Some("is too involved to check");
        }
        let inner = Search { depth: self.depth + 1, ..self };
        let names = |list| line.commands.iter().flat_map(|it| &it.words).any(|word| among(list, tool_name(&word.text)));
        let runs = |list| line.commands.iter().any(|it| it.words.first().is_some_and(|word| among(list, &word.text)));
        let reads_a_program = line.commands.iter().any(reads_a_program);
        if names(DOWNLOADERS) && (names(SHELLS) || runs("source .") || reads_a_program) {
            return Some("runs a download");
        }
        let in_command = |command: &SimpleCommand| {
            let words: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
            let is_fed = command.is_piped_into() || !command.reads.is_empty();
            if is_fed && reads_a_program && words.iter().any(|word| among(SHELLS, tool_name(word))) {
                return Some("feeds text to a shell");
            }
            command.writes.iter().find_map(|file| acts::of_writing(&file.text)).or_else(|| inner.command(&words))
        };
        line.commands.iter().find_map(in_command).or_else(|| line.substitutions.iter().find_map(|it| inner.line(it)))
    }

    fn command(self, words: &[&str]) -> Option<&'static str> {
        let words = &words[words.iter().position(|word| !is_assignment(word))?..];
        let (tool, arguments) = (tool_name(words[0]), &words[1..]);
        if tool.len() > 1 && tool.contains(['$', '`']) {
            return Some("runs a program that is not known until it runs");
        }
        let hands_on = arguments
            .iter()
            .take(3)
            .any(|word| among("run exec dlx x foreach", word) || tool == "python" && *word == "-m");
        if !(among(WRAPPERS, tool) || among(SHELLS, tool) || hands_on) {
            return self.program(words);
        }
        // Each wrapper has options of its own, so try every place at which the inner command could start.
        let takes_a_line = among(SHELLS, tool) || tool == "eval";
        let is_line = |word: &&&str| word.contains([' ', ';', '\n']) || takes_a_line && word.starts_with(['$', '`']);
        let mut lines = arguments.iter().filter(is_line);
        (0..words.len()).find_map(|start| self.program(&words[start..])).or_else(|| lines.find_map(|it| self.line(it)))
    }

    fn program(self, words: &[&str]) -> Option<&'static str> {
        let (tool, arguments) = (tool_name(words[0]), &words[1..]);
        let is_product = |word: &&str| {
            word.starts_with('-') || among(BUILD_PRODUCTS, word.trim_matches(['/', '*']).trim_start_matches("./"))
        };
        if self.in_script
            && among("rm rimraf", tool)
            && arguments.iter().all(|word| is_product(word) && !word.starts_with('/'))
        {
            return None;
        }
        acts::of(tool, arguments).or_else(|| {
            let rest = &arguments[subcommand_index(arguments)?..];
            match tool {
                // An alias cannot hide one of git's own commands.
                "git" if !among("status add commit push pull checkout switch log diff", rest[0]) => {
                    self.git_alias(rest)
                }
                "npm" | "pnpm" | "yarn" | "bun" => self.script(rest),
                _ => None,
            }
        })
    }

    fn git_alias(self, arguments: &[&str]) -> Option<&'static str> {
        let config = git2::Repository::discover(self.folder).and_then(|repository| repository.config());
        let alias =
            config.or_else(|_| git2::Config::open_default()).ok()?.get_string(&format!("alias.{}", arguments[0]));
        let alias = alias.ok()?;
        let line = alias.strip_prefix('!').map_or(format!("git {alias}"), str::to_owned);
        self.line(&format!("{line} {}", super::shell::join(arguments[1..].iter().copied())))
    }

    fn script(self, arguments: &[&str]) -> Option<&'static str> {
        let name = arguments.iter().find(|word| !word.starts_with('-') && !among("run run-script", word))?;
        let package = PackageJson::nearest(self.folder)?;
        let mut bodies = ["pre", "", "post"].into_iter().filter_map(|stage| package.script(&format!("{stage}{name}")));
        bodies.find_map(|body| Search { in_script: true, ..self }.line(body))
    }
}

/// A shell or interpreter that is given no program, and so runs its input.
fn reads_a_program(command: &SimpleCommand) -> bool {
    let is_runner = |word: &str| among(SHELLS, tool_name(word)) || among(INTERPRETERS, tool_name(word));
    let mut rest = command.words.iter().map(|word| word.text.as_str()).skip_while(|word| !is_runner(word));
    rest.next().is_some() && rest.take_while(|word| !among("- -s", word)).all(|word| word.starts_with('-'))
}

#[cfg(test)]
mod tests;
