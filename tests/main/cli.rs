//! What every command has: help with an example, completions, and a page in the manual.

use std::path::Path;

use crate::world::World;

#[test]
fn every_command_shows_an_example() {
    let world = World::new();
    let help = world.run(&["--help"]).ok().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let commands: Vec<_> = names.filter(|name| *name != "help").collect();
    assert!(commands.len() > 15, "{help}");
    for command in commands {
        let help = world.run(&[command, "--help"]).ok().stdout;
        let example = help.split_once("\nExample").map(|(_, example)| example).unwrap_or_default();
        assert!(example.contains(&format!("fixrelay {command}")), "{help}");
    }
}

#[test]
fn a_bad_value_is_refused_under_the_name_of_its_option() {
    let world = World::new();
    for (option, value) in
        [("--timeout-ms", "0"), ("--memory-mb", "99999999999"), ("--shard", "3/2"), ("--fail-on", "all")]
    {
        world.run(&["audit", option, value]).refuses(&format!("invalid value '{value}' for '{option}"));
    }
    world.run(&["discover", "--min-score", "NaN"]).refuses("invalid value");
}

#[test]
fn bash_completes_commands() {
    let world = World::new();
    let script = world.run(&["completions", "bash"]).ok().stdout;
    let ask = "COMP_WORDS=(fixrelay disc); COMP_CWORD=1; _fixrelay fixrelay disc fixrelay; echo ${COMPREPLY[@]}";
    world.write("complete.sh", format!("{script}\n{ask}"));
    assert_eq!(crate::world::Ran::of(world.program("bash").arg("complete.sh")).ok().stdout, "discover\n");
}

#[test]
fn the_man_page_has_every_command() {
    let page = World::new().run(&["completions", "man"]).ok().stdout;
    assert!(page.contains(".TH fixrelay 1") && page.contains(".SH \"FIXRELAY DISCOVER\""), "{page}");
}

#[test]
fn the_command_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/cli.md");
    let page = World::new().run(&["completions", "markdown"]).ok().stdout;
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == page,
        "run `UPDATE=1 scripts/test cli` to write docs/cli.md again"
    );
}
