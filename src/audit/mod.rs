//! Checks a fleet against a folder of witnesses.
