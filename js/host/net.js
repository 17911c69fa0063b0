// The part of node:net that only reads text.

const { lacking } = load("support");
const { URL } = load("url");

const OCTET = /^(0|[1-9]\d{0,2})$/;

/** @param {unknown} text */
function isIPv4(text) {
  const octets = `${text}`.split(".");
  return octets.length === 4 && octets.every((octet) => OCTET.test(octet) && Number(octet) < 256);
}

/** @param {unknown} text */
function isIPv6(text) {
  const address = /^([\da-f:.]+)(%[\da-z.:-]+)?$/i.exec(`${text}`)?.[1];
  return address !== undefined && URL.canParse(`http://[${address}]`);
}

/** @param {unknown} text */
function isIP(text) {
  if (isIPv4(text)) return 4;
  return isIPv6(text) ? 6 : 0;
}

const OTHERS = "BlockList Server Socket SocketAddress Stream connect createConnection createServer";

export default lacking({ isIP, isIPv4, isIPv6 }, "net", OTHERS);
