//! Pairs the items of two sequences.

/// The pairs, in order, whose scores add up to the most, and that sum. A pair needs a positive score.
pub fn align(left: usize, right: usize, mut score: impl FnMut(usize, usize) -> f32) -> (f32, Vec<(usize, usize)>) {
    let width = right + 1;
    let mut best = vec![0f32; (left + 1) * width];
    for i in (0..left).rev() {
        for j in (0..right).rev() {
            let skipped = best[(i + 1) * width + j].max(best[i * width + j + 1]);
            best[i * width + j] = skipped.max(score(i, j) + best[(i + 1) * width + j + 1]);
        }
    }
    let (mut i, mut j, mut pairs) = (0, 0, Vec::new());
    while i < left && j < right {
        let (here, own) = (best[i * width + j], score(i, j));
        if own > 0.0 && own + best[(i + 1) * width + j + 1] >= here {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if best[(i + 1) * width + j] >= here {
            i += 1;
        } else {
            j += 1;
        }
    }
    (best[0], pairs)
}

/// Takes pairs from the highest score down, each item at most once.
pub fn pair_greedily(mut scored: Vec<(f32, usize, usize)>) -> Vec<(usize, usize)> {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (_, left, right) in scored {
        if pairs.iter().all(|pair| pair.0 != left && pair.1 != right) {
            pairs.push((left, right));
        }
    }
    pairs
}

/// The share of characters that two texts have in common, in whatever order.
pub fn overlap(a: &str, b: &str) -> f32 {
    let mut counts = [0u32; 256];
    a.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
    let mut shared = 0;
    for byte in b.bytes().map(usize::from) {
        if counts[byte] > 0 {
            counts[byte] -= 1;
            shared += 2;
        }
    }
    shared as f32 / (a.len() + b.len()).max(1) as f32
}
