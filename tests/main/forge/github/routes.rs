//! What the mock answers, with GitHub's limits and its words for each refusal.

use serde_json::{Value, json};

use super::{Reply, Repository, Request, State, TOKEN};

pub fn answer(state: &mut State, request: &Request) -> Reply {
    if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
        return Reply::error(401, "Bad credentials");
    }
    if !request.headers.contains_key("user-agent") {
        return Reply::new(403, "Request forbidden by administrative rules.");
    }
    if request.body["body"].as_str().is_some_and(|body| body.chars().count() > 65_536) {
        return invalid(json!({ "field": "body", "message": "Body is too long (maximum is 65536 characters)" }));
    }
    let user = json!({ "login": state.login });
    let path: Vec<&str> = request.url.path_segments().unwrap().collect();
    match path[..] {
        ["user"] if state.login.ends_with("[bot]") => Reply::error(403, "Resource not accessible by integration"),
        ["user"] => Reply::new(200, user),
        ["graphql"] => Reply::new(200, json!({ "data": { "viewer": user } })),
        ["orgs", owner, "repos"] if !state.users.contains(&owner) => {
            let owned = listed(state, |name, _| name.starts_with(&format!("{owner}/")));
            if owned.is_empty() { not_found() } else { page(request, owned) }
        }
        ["users", owner, "repos"] if state.users.contains(&owner) => {
            page(request, listed(state, |name, repo| repo.is_public && name.starts_with(&format!("{owner}/"))))
        }
        ["user", "repos"] if !state.login.ends_with("[bot]") => {
            let is_invited = request.parameter("affiliation").is_none_or(|kinds| kinds.contains("collaborator"));
            page(request, listed(state, |name, _| is_invited || name.starts_with(&format!("{}/", state.login))))
        }
        ["installation", "repositories"] if state.login.ends_with("[bot]") => {
            page_as(request, listed(state, |_, _| true), |items| json!({ "repositories": items }))
        }
        ["repos", owner, name, ref rest @ ..] => {
            let name = format!("{owner}/{name}");
            let reply = state.repositories.get_mut(&name).and_then(|repo| repo.answer(&name, request, rest, user));
            reply.unwrap_or_else(not_found)
        }
        _ => not_found(),
    }
}

impl Repository {
    fn answer(&mut self, name: &str, request: &Request, path: &[&str], user: Value) -> Option<Reply> {
        let body = &request.body;
        Some(match (request.method.as_str(), path) {
            ("GET", []) => Reply::new(200, describe(name)),
            ("GET", ["collaborators", login, "permission"]) => {
                Reply::new(200, json!({ "permission": self.permissions.get(*login)? }))
            }
            ("GET", ["issues", number]) => Reply::new(200, find(&mut self.issues, "number", number)?),
            ("GET", ["issues", number, "comments"]) => page(request, having(&self.comments, "number", number)),
            ("POST", ["issues", number, "comments"]) => Reply::new(201, add(&mut self.comments, number, user, body)),
            ("PATCH", ["issues", "comments", id]) => edit(find(&mut self.comments, "id", id)?, body),
            ("GET", ["pulls"]) => {
                let (state, head) = (request.parameter("state").unwrap_or("open".into()), request.parameter("head"));
                let is_asked_for = |pull: &&Value| {
                    (state == "all" || pull["state"] == state)
                        && head.as_ref().is_none_or(|head| pull["head"]["label"] == *head)
                };
                page(request, self.pulls.iter().rev().filter(is_asked_for).cloned().collect())
            }
            ("POST", ["pulls"]) => self.open_pull(name, user, body),
            ("GET", ["pulls", _]) if request.headers["accept"].ends_with("diff") => match &self.diff {
                Some(diff) => Reply::new(200, diff),
                None => Reply::error(406, "Sorry, the diff exceeded the maximum number of lines (20000)"),
            },
            ("GET", ["pulls", number]) => {
                let mut pull = find(&mut self.pulls, "number", number)?.clone();
                pull["changed_files"] = self.files.len().into();
                Reply::new(200, pull)
            }
            ("PATCH", ["pulls", number]) => edit(find(&mut self.pulls, "number", number)?, body),
            ("GET", ["pulls", _, "files"]) => page(request, self.files.iter().take(3000).cloned().collect()),
            ("GET", ["pulls", number, "comments"]) => page(request, having(&self.line_comments, "number", number)),
            ("POST", ["pulls", number, "reviews"]) => self.review(number, user, body),
            _ => return None,
        })
    }

    fn open_pull(&mut self, name: &str, user: Value, asked: &Value) -> Reply {
        let label = format!("{}:{}", name.split('/').next().unwrap(), asked["head"].as_str().unwrap());
        if self.pulls.iter().any(|pull| pull["head"]["label"] == label && pull["state"] == "open") {
            return invalid(json!({ "message": format!("A pull request already exists for {label}.") }));
        }
        let number = self.issues.len() + self.pulls.len() + 1;
        self.pulls.push(json!({
            "number": number, "state": "open", "merged_at": null, "user": user,
            "html_url": format!("https://example.com/{name}/pull/{number}"),
            "title": asked["title"], "body": asked["body"], "draft": asked["draft"],
            "head": { "ref": asked["head"], "label": label, "sha": "a".repeat(40), "repo": describe(name) },
            "base": { "ref": asked["base"], "sha": "b".repeat(40), "repo": describe(name) },
        }));
        Reply::new(201, self.pulls.last().unwrap())
    }

    fn review(&mut self, number: &str, user: Value, review: &Value) -> Reply {
        let comments = review["comments"].as_array().unwrap();
        if review["event"] != "COMMENT" || review["body"].as_str().is_none_or(str::is_empty) {
            return invalid("The event or the body is missing".into());
        }
        if !comments.iter().all(|comment| self.is_in_a_hunk(comment)) {
            return invalid("Line could not be resolved".into());
        }
        for comment in comments {
            add(&mut self.line_comments, number, user.clone(), comment);
        }
        Reply::new(200, json!({ "id": self.line_comments.len() }))
    }

    fn is_in_a_hunk(&self, comment: &Value) -> bool {
        let header = regex::Regex::new(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@").unwrap();
        let files = self.files.iter().filter(|file| file["filename"] == comment["path"] && comment["side"] == "RIGHT");
        files.flat_map(|file| header.captures_iter(file["patch"].as_str().unwrap_or_default())).any(|hunk| {
            let number = |group| hunk.get(group).map_or(1, |digits| digits.as_str().parse::<u64>().unwrap());
            (number(1)..number(1) + number(2)).contains(&comment["line"].as_u64().unwrap())
        })
    }
}

fn describe(name: &str) -> Value {
    json!({ "full_name": name, "default_branch": "trunk", "private": true, "description": null })
}

fn listed(state: &State, is_wanted: impl Fn(&str, &Repository) -> bool) -> Vec<Value> {
    state.repositories.iter().filter(|(name, repo)| is_wanted(name, repo)).map(|(name, _)| describe(name)).collect()
}

fn page(request: &Request, items: Vec<Value>) -> Reply {
    page_as(request, items, |items| json!(items))
}

fn page_as(request: &Request, items: Vec<Value>, body: fn(&[Value]) -> Value) -> Reply {
    let number = |name, default| request.parameter(name).map_or(default, |value| value.parse::<usize>().unwrap());
    let (size, page) = (number("per_page", 30).min(100), number("page", 1));
    let reply = Reply::new(200, body(items.chunks(size).nth(page - 1).unwrap_or_default()));
    let link = |page: usize| {
        let mut url = request.url.clone();
        let others = request.url.query_pairs().filter(|(name, _)| name != "page");
        url.query_pairs_mut().clear().extend_pairs(others).append_pair("page", &page.to_string());
        url
    };
    let next = if page * size < items.len() { format!(", <{}>; rel=\"next\"", link(page + 1)) } else { String::new() };
    reply.header("Link", &format!("<{}>; rel=\"first\"{next}", link(1)))
}

fn add<'a>(comments: &'a mut Vec<Value>, number: &str, user: Value, content: &Value) -> &'a Value {
    let mut comment = content.clone();
    comment["id"] = (comments.len() + 1).into();
    comment["number"] = number.parse::<u64>().unwrap().into();
    comment["user"] = user;
    comments.push(comment);
    comments.last().unwrap()
}

fn edit(record: &mut Value, changes: &Value) -> Reply {
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Reply::new(200, record)
}

fn find<'a>(records: &'a mut [Value], field: &str, number: &str) -> Option<&'a mut Value> {
    records.iter_mut().find(|record| record[field].as_u64() == number.parse().ok())
}

fn having(records: &[Value], field: &str, number: &str) -> Vec<Value> {
    records.iter().filter(|record| record[field].as_u64() == number.parse().ok()).cloned().collect()
}

fn invalid(error: Value) -> Reply {
    Reply::new(422, json!({ "message": "Validation Failed", "errors": [error] }))
}

fn not_found() -> Reply {
    Reply::error(404, "Not Found")
}
