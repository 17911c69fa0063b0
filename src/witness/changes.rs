//! Finds the functions whose behaviour a commit changed.
