//! Compares two versions of a function, and decides whether an edit is proved to be a fix.
