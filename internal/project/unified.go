package project

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/tool"
)

// unifiedDiff shows the lines that differ, each with its neighbours.
func unifiedDiff(before, after string) string {
	const longest = 64 << 10
	diff := udiff.Unified("live", "draft", before, after)
	if hunks := strings.Index(diff, "@@"); hunks >= 0 {
		diff = diff[hunks:]
	}
	if len(diff) > longest {
		return tool.Cut(diff, longest) + "\n… The rest of this difference is too long to show.\n"
	}
	return diff
}

// readableCode gives a function's bundle, which is stored without spacing, one statement a line.
func readableCode(bundle string) string {
	printed := api.Transform(bundle, api.TransformOptions{Charset: api.CharsetUTF8, LogLevel: api.LogLevelSilent})
	if len(printed.Errors) > 0 {
		return bundle
	}
	return string(printed.Code)
}

func readableValue(value jsontext.Value) string {
	if value == nil {
		return ""
	}
	indented := value.Clone()
	_ = indented.Indent(jsontext.WithIndent("  ")) // it was JSON before
	return rawjson.Text(indented) + "\n"
}
