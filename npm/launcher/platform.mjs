// Which package has the binary for this machine.

/** Those that releases are built for. */
export const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64-gnu", "linux-x64-gnu"];

/** @returns {string} Such as `darwin-arm64` or `linux-x64-musl`. */
export function currentPlatform() {
  const platform = `${process.platform}-${process.arch}`;
  if (process.platform !== "linux") return platform;
  // A report would otherwise look up the name of each open socket.
  Object.assign(process.report, { excludeNetwork: true });
  const { header } = /** @type {{header: {glibcVersionRuntime?: string}}} */ (process.report.getReport());
  return `${platform}-${header.glibcVersionRuntime ? "gnu" : "musl"}`;
}

/** @param {string} platform */
export function packageFor(platform) {
  return `@fixrelay/${platform}`;
}
