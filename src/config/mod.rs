//! Reads `fixrelay.toml`.
