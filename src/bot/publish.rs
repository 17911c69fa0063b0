//! Verified plans as pull requests.
