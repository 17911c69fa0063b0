//! What the transplant cannot fix goes to an agent in one command, with the copy's own cases.

use crate::world::World;

const SOURCE: &str = "export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const rest = Math.round(seconds % 60);
  return `${minutes}m ${rest}s`;
}
";

/// No template sees that adding a half rounds the remainder.
const HARD: &str = "export function spoken(t) {
  if (t < 0) return 'overdue';
  const rest = (t % 60000) / 1000;
  return `${Math.floor(t / 60000)} min ${Math.floor(rest + 0.5)} sec`;
}
";

/// Notes its brief, and rounds the input.
const AGENT: &str = r#"cat >> "$BRIEFS"; sed -i.old '2a\
  t = Math.round(t / 1000) * 1000;' hard.js && rm hard.js.old"#;

#[test]
fn only_the_copies_without_a_diff_go_to_the_agent() {
    let world = World::new();
    let fixed = SOURCE
        .replace("  const minutes", "  const total = Math.round(seconds);\n  const minutes")
        .replace("(seconds / 60)", "(total / 60)")
        .replace("Math.round(seconds % 60)", "total % 60");
    world.commit("source", &[("time.js", SOURCE)]);
    world.commit("source", &[("time.js", &fixed)]);
    world.commit("app", &[("easy.js", &SOURCE.replace("m $", " minutes $")), ("hard.js", HARD)]);
    let relay = ["relay", "HEAD", "--source", "source", "--to", "app", "--state", "run", "--format", "json"];
    let verified = |result: serde_json::Value| {
        result["plans"].as_array().unwrap().iter().filter(|plan| plan["verified"] == true).count()
    };
    assert_eq!(verified(world.run(&relay).exits(1).json()), 1);

    let agent = AGENT.replace("$BRIEFS", &world.path("briefs.md").to_string_lossy());
    assert_eq!(verified(world.run(&[&relay[..], &["--agent", &agent]].concat()).ok().json()), 2);
    let briefs = world.read("briefs.md");
    assert!(briefs.contains("hard.js") && !briefs.contains("easy.js"), "{briefs}");
    assert!(briefs.contains("min 60 sec\"; ") && briefs.contains("Keep its labels"), "{briefs}");
}
