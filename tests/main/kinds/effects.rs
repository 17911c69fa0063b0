//! Changed arguments, shared objects and writes to prototypes.

use super::{captured, verdict};

#[test]
fn a_sorted_argument_is_the_bug() {
    let code = "export const largest = (values) => values.sort((a, b) => b - a)[0];";
    let (world, report) = captured(code, "values.sort", "values.slice().sort");
    assert_eq!(verdict(&world, "const f = (xs) => xs.sort((a, b) => a - b).at(-1);"), "reproduced", "{report:#}");
    assert_eq!(verdict(&world, "const f = (xs) => Math.max(...xs);"), "not_reproduced", "{report:#}");
}
