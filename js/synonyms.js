// Names that copies give to one and the same method. src/engine/input.rs reads this list as JSON.

const SYNONYMS = [
  ["set", "put", "write", "setItem", "store"],
  ["get", "read", "getItem", "lookup"],
  ["has", "contains"],
  ["delete", "remove", "del", "removeItem"],
  ["clear", "reset"],
  ["push", "add", "enqueue"],
  ["shift", "dequeue"],
  ["on", "addListener", "addEventListener", "subscribe", "listen"],
  ["off", "removeListener", "removeEventListener", "unsubscribe", "unlisten"],
  ["emit", "trigger", "fire", "publish", "dispatch", "notify"]
];
