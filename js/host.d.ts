// What the scripts of js/host are given. src/engine/host.rs makes each the body of a function.

/** Runs an operation of src/engine/host.rs. */
declare function native(operation: string, argument?: unknown): any;

/** The default export of another script of js/host. */
declare function load(name: string): any;

/** Makes the call in progress inconclusive. */
declare function deny(reason: string): never;
