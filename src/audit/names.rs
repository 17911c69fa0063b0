//! Names that are the same on every machine, for baselines, shards and reports.

use rustc_hash::FxHashMap;

/// For each `/`-separated path, its last `parts`, or as many more as it takes to tell it from the others.
pub fn shortest(paths: &[(String, usize)]) -> Vec<String> {
    let mut lengths: Vec<usize> = paths.iter().map(|(_, parts)| *parts).collect();
    loop {
        let names: Vec<&str> = paths.iter().zip(&lengths).map(|((path, _), &parts)| tail(path, parts)).collect();
        let mut uses: FxHashMap<&str, usize> = FxHashMap::default();
        names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
        let can_grow = |at: &usize| uses[names[*at]] > 1 && names[*at].len() < paths[*at].0.len();
        let clashing: Vec<usize> = (0..paths.len()).filter(can_grow).collect();
        if clashing.is_empty() {
            return names.into_iter().map(String::from).collect();
        }
        clashing.into_iter().for_each(|at| lengths[at] += 1);
    }
}

fn tail(path: &str, parts: usize) -> &str {
    path.rmatch_indices('/').nth(parts - 1).map_or(path, |(at, _)| &path[at + 1..])
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_names_that_clash_grow() {
        let paths = [("/x/a/app", 1), ("/x/b/app", 1), ("/x/shop", 1), ("host/acme/web", 2), ("app", 1)];
        let names = super::shortest(&paths.map(|(path, parts)| (path.to_owned(), parts)));
        assert_eq!(names, ["a/app", "b/app", "shop", "acme/web", "app"]);
    }
}
