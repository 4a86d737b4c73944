package function_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/errand-run/errand/internal/runner/function"
)

func TestFaultsInTheSourceAreLocated(t *testing.T) {
	t.Parallel()
	const exported = "export default () => {};\n"
	for want, code := range map[string]string{
		`main.ts:2:9: Unexpected ";"`:                          exported + "let a = ;",
		`lib.js:1:18: Unexpected ")"`:                          exported + `import "./lib.js"`,
		`main.ts:2:8: "fs" is a Node built-in module`:          exported + `import "fs"`,
		`main.ts:2:8: "node:crypto" is a Node built-in module`: exported + `import "node:crypto"`,
		`main.ts:2:9: "path" is a Node built-in module`:        exported + `require("path")`,
		`main.ts:2:8: there is no file "./gone.js"`:            exported + `import "./gone.js"`,
		`the package "absent" is not in node_modules`:          exported + `import "absent"`,
		`cannot be imported from the web`:                      exported + `import "https://cdn.example/a.js"`,
		`main.ts:2:`:                                           exported + `console.log(/a{2,1}/)`,
		`main.ts: the file has no default export`:              `export const main = () => {}`,
		`is not UTF-8 text`:                                    exported + "// \xe9",
		`larger than the limit of 1 MiB`:                       exported + strings.Repeat("\n", 1<<20),
	} {
		dir := writeFiles(t, map[string]string{"main.ts": code, "lib.js": "export const a = );"})
		_, err := function.Compile(function.Source{Dir: dir, File: "main.ts"})
		if _, located := errors.AsType[*function.SourceError](err); !located || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestStacksNameTheAuthorsFiles(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"main.ts":      "import {check} from './lib/check';\n\ninterface Order { qty: number }\nexport default async function main() {\n  check({qty: 0} as Order);\n}\n",
		"lib/check.ts": "// é\nexport function check(order: {qty: number}): void {\n  if (!order.qty) throw new Error(`é\nempty`);\n}\n",
	}
	var messages []string
	for _, save := range []func(string) string{
		func(text string) string { return text },
		func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		dir := writeFiles(t, map[string]string{"main.ts": save(files["main.ts"]), "lib/check.ts": save(files["lib/check.ts"])})
		result := run(t, prepareSource(t, shared, function.Source{Dir: dir, File: "main.ts"}), newCall(t, `{}`))
		if result.Error == nil {
			t.Fatal("nothing was thrown")
		}
		messages = append(messages, result.Error.Message)
	}
	if !strings.Contains(messages[0], "at check (lib/check.ts:3:") || !strings.Contains(messages[0], "at main (main.ts:5:") || messages[0] != messages[1] {
		t.Errorf("%q", messages)
	}
}

func TestAnAssignmentToAConstantThrowsOnlyWhenItRuns(t *testing.T) {
	t.Parallel()
	files := map[string]string{"lib.js": "export let imported = 1", "main.js": `import {imported} from "./lib.js";
const top = 1;
export default function () {
	const inner = 1, é = 1
	if (top === 2) { inner = 2 }
	const tries = [
		() => { top = 2 }, () => inner++, () => { é += 1; inner = 3 }, () => ({inner} = {}), () => ([top, inner] = []),
		() => { for (inner of [1]); }, () => { imported = 2 }, () => { inner ||= 2 },
	];
	const thrown = tries.map((run) => { try { run() } catch (error) { return error.name[0] } });
	return {outputVars: {top, thrown: thrown.join("")}};
}`}
	runner := prepareSource(t, shared, function.Source{Dir: writeFiles(t, files), File: "main.js"})
	if got := outputVars(t, run(t, runner, newCall(t, `{}`))); got != `{"top":1,"thrown":"TTTTTTT"}` {
		t.Error(got)
	}
}
