#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // Each large file's syntax tree would otherwise be handed back to the system and faulted in again for the next.
    // SAFETY: no other thread runs yet, and the option is one of the allocator's own.
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 10_000) };
    fixrelay::cli::main()
}
