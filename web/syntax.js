// Colours for source and assembly. Lines come one at a time and in any language, so the rules are loose.
import {element} from "./dom.js";

const KEYWORDS = "auto bool break case catch char class const constexpr continue default delete do double else enum " +
  "float fn for func goto if impl inline int let long loop match mut namespace new pub range return self short " +
  "signed size_t sizeof static struct switch template this throw try typedef typename union unsafe unsigned using " +
  "var virtual void volatile while";

const SOURCE_TOKENS = new RegExp([
  /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/.*|$))/.source,
  /(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)/.source,
  `(?<keyword>^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.replace(/ /g, "|")})\\b)`,
].join("|"), "g");

const OPERAND_TOKENS = /(?<comment># .*)|(?<register>%\w+)|(?<literal>\$-?\w+)/g;

/** @param {string} text @param {RegExp} tokens Its named groups are classes. */
function coloured(text, tokens) {
  const parts = [];
  let done = 0;
  for (const {0: token, index = 0, groups = {}} of text.matchAll(tokens)) {
    const kind = Object.keys(groups).find((name) => groups[name]) || "";
    parts.push(text.slice(done, index), element("span", {class: kind}, token));
    done = index + token.length;
  }
  return [...parts, text.slice(done)];
}

/** @param {string} line */
export function colouredSource(line) {
  return coloured(line, SOURCE_TOKENS);
}

/** @param {string} operands */
export function colouredOperands(operands) {
  return coloured(operands, OPERAND_TOKENS);
}
