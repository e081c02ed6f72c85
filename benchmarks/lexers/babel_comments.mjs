// Reads a JSON list of [path, text], and writes each file's comment spans, or null on an error.
// Offsets count code points. BABEL_HOME is a directory in which @babel/parser is installed.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const { parse } = createRequire(`${process.env.BABEL_HOME}/`)("@babel/parser");

function findSpans([path, text]) {
  const syntax = /\.[cm]?ts$/.test(path) ? [] : ["jsx"];
  if (/\.[cm]?tsx?$/.test(path)) syntax.push(["typescript", { dts: path.endsWith(".d.ts") }]);
  const options = {
    sourceType: "unambiguous",
    errorRecovery: true,
    plugins: [...syntax, "decorators-legacy"],
  };
  try {
    const { comments } = parse(text.replace(/[\u{10000}-\u{10ffff}]/gu, "_"), options);
    return comments.map(({ start, end }) => [start, end]);
  } catch {
    return null;
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(findSpans)));
