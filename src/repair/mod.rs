//! Repairs failed shell commands.
