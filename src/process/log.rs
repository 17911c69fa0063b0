//! The start and the end of a stream.

use std::collections::VecDeque;

pub struct Log {
    limit: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

impl Log {
    pub fn new(limit: usize) -> Log {
        Log { limit, head: Vec::new(), tail: VecDeque::new(), left_out: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        // The cause of a failure is usually at the end, so the tail gets the larger share.
        let (head, tail) = bytes.split_at(bytes.len().min(self.limit / 4 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.limit - self.head.len());
        self.tail.drain(..excess);
        self.left_out += excess;
    }

    pub fn is_truncated(&self) -> bool {
        self.left_out > 0
    }

    pub fn into_text(mut self) -> String {
        if self.is_truncated() {
            self.head.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
