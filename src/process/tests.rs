use super::*;

fn shell(script: &str) -> Job {
    Job::new(["sh", "-c", script], ".")
}

fn dies(pid: &str) -> bool {
    (0..100).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        let state = Job::new(["ps", "-o", "stat=", "-p", pid.trim()], ".").run().unwrap().stdout;
        state.trim().is_empty() || state.trim().starts_with('Z')
    })
}

#[test]
fn input_output_and_exit_code_are_carried() {
    let mut echoed = 0;
    let job = shell("wc -c; echo oops >&2; exit 3").stdin(vec![b'x'; 1 << 20]);
    let finished = job.run_echoing(|bytes| echoed += bytes.len()).unwrap();
    assert_eq!((finished.stdout.trim(), finished.stderr.as_str()), ("1048576", "oops\n"));
    assert_eq!(finished.ending(), "exited 3");
    assert_eq!(echoed, finished.stdout.len() + 5);
    assert_eq!(shell("echo a; echo b >&2; echo c").merge_output().run().unwrap().stdout, "a\nb\nc\n");
}

#[test]
fn a_timeout_kills_grandchildren_that_ignore_sigterm() {
    let finished = shell("trap '' TERM; sleep 60 & echo $!; wait").timeout(Duration::from_millis(500)).run().unwrap();
    assert!(finished.timed_out && !finished.succeeded());
    assert!(dies(&finished.stdout));
}

#[test]
fn what_a_finished_job_left_running_is_killed() {
    let finished = shell("sleep 60 & echo $!").run().unwrap();
    assert!(finished.succeeded());
    assert!(dies(&finished.stdout));
}

#[test]
fn a_long_log_keeps_its_start_and_end() {
    let finished = shell("seq 200000").log_limit(400).run().unwrap();
    assert!(finished.truncated && finished.stdout.len() < 450);
    assert!(finished.stdout.starts_with("1\n2\n") && finished.stdout.ends_with("199999\n200000\n"));
}

#[test]
fn a_missing_program_is_named() {
    let error = Job::new(["no-such-program"], ".").run().unwrap_err();
    assert!(error.to_string().starts_with("cannot run no-such-program"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_without_secrets_cannot_read_our_environment() {
    let finished = shell("wc -c < /proc/$PPID/environ").run().unwrap();
    assert!(finished.stderr.contains("Permission denied"), "{finished:?}");
}

#[test]
fn secrets_stay_out_of_a_childs_environment() {
    // A test cannot safely change its own environment, so it runs itself in one that holds secrets.
    if std::env::var_os("SHOP_TOKEN").is_none() {
        let name = "process::tests::secrets_stay_out_of_a_childs_environment";
        let again = Job::new([std::env::current_exe().unwrap().as_os_str(), name.as_ref()], ".");
        let again = again.env("SHOP_TOKEN", "hunter42hunter42").env("COPY", "a hunter42hunter42").env("PLAIN", "kept");
        let finished = again.env("DATABASE_URL", "postgres://a:hunter42@db").run().unwrap();
        return assert!(finished.stdout.contains("1 passed"), "{}", finished.output());
    }
    let seen = shell("env").run().unwrap().stdout;
    assert!(seen.contains("PLAIN=kept") && !seen.contains("hunter42"));
    assert!(shell("env").environment(Environment::Inherit).run().unwrap().stdout.contains("SHOP_TOKEN"));
}
