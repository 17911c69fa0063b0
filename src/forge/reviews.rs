//! Comments on the lines of a pull request.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::unless;
use super::identity::marked;
use super::{Comment, Forge, Pull, PullChanges, RepoName};
use crate::text::count;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineComment {
    pub path: String,
    /// A line of the file at the pull request's head, counted from 1.
    pub line: u32,
    pub body: String,
    /// What makes it the same remark about this file after another push, such as the kind of finding and the
    /// line's text. Line numbers move and a model's words vary, so neither will do.
    pub key: String,
}

/// What became of each comment.
#[derive(Clone, Debug, Default)]
pub struct LineCommentFates {
    pub posted: Vec<LineComment>,
    /// Made before, and so not made again.
    pub repeated: Vec<LineComment>,
    /// Not on a line of the diff, so the caller must show these elsewhere.
    pub unplaced: Vec<LineComment>,
}

impl LineComment {
    fn identity(&self) -> String {
        format!("line:{}", &blake3::hash(format!("{}\0{}", self.path, self.key).as_bytes()).to_hex()[..16])
    }
}

impl Forge {
    /// Posts the comments that are new and inside a hunk, as one review that neither approves nor blocks.
    pub fn review(
        &self,
        repo: &RepoName,
        pull: &Pull,
        changes: &PullChanges,
        comments: &[LineComment],
    ) -> Result<LineCommentFates> {
        let mut reviewed = LineCommentFates::default();
        let earlier = if comments.is_empty() { Vec::new() } else { self.line_comments(repo, pull.number)? };
        let mut chosen = HashSet::new();
        for comment in comments {
            let identity = comment.identity();
            if chosen.contains(&identity) || self.ours_among(&earlier, &identity)?.is_some() {
                reviewed.repeated.push(comment.clone());
            } else if changes.shows(&comment.path, comment.line) {
                chosen.insert(identity);
                reviewed.posted.push(comment.clone());
            } else {
                // One of these would make GitHub refuse the whole review.
                reviewed.unplaced.push(comment.clone());
            }
        }
        let Some(first) = reviewed.posted.first() else { return Ok(reviewed) };
        let content = json!({
            "event": "COMMENT",
            "commit_id": pull.head.sha,
            "body": format!("fixrelay has {} on the changed lines.", count(reviewed.posted.len(), "comment")),
            "comments": reviewed.posted.iter().map(|comment| self.placed(comment)).collect::<Vec<_>>(),
        });
        let look =
            || Ok(self.ours_among(&self.line_comments(repo, pull.number)?, &first.identity())?.map(|_| Value::Null));
        let posted = self.client.create(&format!("repos/{repo}/pulls/{}/reviews", pull.number), &content, look);
        // The server's diff can differ from ours, after a forced push or where ours was made locally.
        if unless(&[422], posted)?.is_none() {
            reviewed.unplaced.append(&mut reviewed.posted);
        }
        Ok(reviewed)
    }

    /// Everybody's comments on lines, outdated ones included.
    pub fn line_comments(&self, repo: &RepoName, number: u64) -> Result<Vec<Comment>> {
        #[derive(Deserialize)]
        struct GiteaReview {
            id: u64,
            #[serde(default)]
            comments_count: usize,
        }
        let pull = format!("repos/{repo}/pulls/{number}");
        if !self.is_gitea() {
            return self.client.list(&format!("{pull}/comments"));
        }
        let mut comments = Vec::new();
        for review in self.client.list::<GiteaReview>(&format!("{pull}/reviews"))? {
            if review.comments_count > 0 {
                comments.extend(self.client.list(&format!("{pull}/reviews/{}/comments", review.id))?);
            }
        }
        Ok(comments)
    }

    fn placed(&self, comment: &LineComment) -> Value {
        let body = self.sendable(&marked(&comment.identity(), &comment.body));
        if self.is_gitea() {
            json!({ "path": comment.path, "new_position": comment.line, "body": body })
        } else {
            json!({ "path": comment.path, "line": comment.line, "side": "RIGHT", "body": body })
        }
    }
}
