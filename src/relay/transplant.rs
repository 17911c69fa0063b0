//! Maps the source's change onto a copy's own text.
