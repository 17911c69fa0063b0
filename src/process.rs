//! Child processes with a deadline and bounded output.
