//! Shallow bare mirrors of remote repositories.
