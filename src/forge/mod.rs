//! The GitHub and Gitea client.
