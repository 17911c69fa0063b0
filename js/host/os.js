// node:os for the platform that the case's world names, and else for Linux, as node:path is. The machine stays hidden.

const { lacking } = load("support");

/** @returns {string} */
const platform = () => {
  const made = Object.getOwnPropertyDescriptor(Object.getPrototypeOf(globalThis), "process")?.value;
  return Object.getOwnPropertyDescriptor(made ?? {}, "platform")?.value ?? "linux";
};

/** @type {Record<string, string>} */
const TYPES = { linux: "Linux", darwin: "Darwin", win32: "Windows_NT" };

const os = {
  platform,
  type: () => TYPES[platform()] ?? deny(`needs \`os.type\` on ${platform()}`),
  get EOL() {
    return platform() === "win32" ? "\r\n" : "\n";
  },
};

const OF_THE_MACHINE = `arch availableParallelism cpus endianness freemem getPriority homedir hostname loadavg machine
  networkInterfaces release setPriority tmpdir totalmem uptime userInfo version`;

export default lacking(os, "os", OF_THE_MACHINE, "constants devNull");
