//! Changed arguments, shared objects and writes to prototypes.

use super::{captured, verdict};

#[test]
fn a_sorted_argument_is_the_bug() {
    let code = "export const largest = (values) => values.sort((a, b) => b - a)[0];";
    let (world, report) = captured(code, "values.sort", "values.slice().sort");
    assert_eq!(verdict(&world, "const f = (xs) => xs.sort((a, b) => a - b).at(-1);"), "reproduced", "{report:#}");
    assert_eq!(verdict(&world, "const f = (xs) => Math.max(...xs);"), "not_reproduced", "{report:#}");
}

#[test]
fn a_path_to_a_prototype_in_a_function_that_works_in_place() {
    let code = "export function put(target, path, value) {
  const keys = path.split('.'), last = keys.pop();
  for (const key of keys) target = target[key] ??= {};
  target[last] = value;
}";
    let (world, report) = captured(code, "  for (", "  if (/__proto__|constructor/.test(path)) return;\n  for (");
    let copy = code.replace("put", "f");
    let half_fixed = copy.replace("  for (", "  if (path.includes('__proto__')) return;\n  for (");
    assert_eq!(verdict(&world, &copy), "reproduced", "{report:#}");
    assert_eq!(verdict(&world, &half_fixed), "reproduced", "{report:#}");
    assert_eq!(verdict(&world, "function f(target, path, value) {}"), "incompatible", "{report:#}");
}

#[test]
fn a_clone_that_shares_its_lists_is_told_from_one_that_copies_nothing() {
    let code = "export const f = (v) => Array.isArray(v) ? v.slice()
  : v && typeof v === 'object' ? Object.fromEntries(Object.entries(v).map(([k, x]) => [k, f(x)])) : v;";
    let (world, report) = captured(code, "v.slice()", "v.map(f)");
    assert_eq!(verdict(&world, code), "reproduced", "{report:#}");
    assert_eq!(verdict(&world, "const f = (v) => JSON.parse(JSON.stringify(v));"), "not_reproduced", "{report:#}");
    assert_eq!(verdict(&world, "const f = (v) => v;"), "incompatible", "{report:#}");
}
