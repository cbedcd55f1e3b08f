// Demangled names, cut down for places with little room.

const NAME_TOKENS = /operator ?(?:\(\)|[<>=-]+)|\(anonymous namespace\)|\[abi:\w+\]|->|./gs;
const RETURN_TYPE = /^(?:(?![\w:]*operator)[\w:*&]+ )+(?=[\w(])/;

/**
 * Drops the return type, template arguments and parameters. A bracket that follows no name, as in Rust's
 * `<T as Trait>::method` or Go's `main.(*T).method`, is kept.
 * @param {string} name
 */
export function shortName(name) {
  if (!/::|^\w.*\)$/.test(name)) return name;
  let depth = 0;
  let kept = "";
  for (const [token] of name.matchAll(NAME_TOKENS)) {
    if ("<(".includes(token) && (depth || /[^\s:.]$/.test(kept))) depth++;
    else if (">)".includes(token) && depth) depth--;
    else if (!depth && !token.startsWith("[abi:")) kept += token;
  }
  if (depth) return name;
  kept = kept.replace(/ const\b/g, "");
  return name.includes(">(") ? kept.replace(RETURN_TYPE, "") : kept;
}
