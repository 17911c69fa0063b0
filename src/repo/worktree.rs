//! Detached worktrees.
