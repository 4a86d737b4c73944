package testserver

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// These come from their makers' packages on first use. They are large, and so are for the long tests.
const (
	githubDescription = "@octokit/openapi@24.0.0"
	graphClient       = "github.com/microsoftgraph/msgraph-sdk-go@v1.109.0"
	stripeMock        = "github.com/stripe/stripe-mock@v0.208.0"
)

// GitHubDescription is the path of GitHub's OpenAPI description.
func GitHubDescription(t testing.TB) string {
	t.Helper()
	const inside = "package/generated/api.github.com.json"
	return cached(t, githubDescription, inside, func(dir string) {
		archive := output(t, dir, "npm", "pack", "--silent", githubDescription)
		output(t, dir, "tar", "-xzf", archive, inside)
		must(t, os.Remove(filepath.Join(dir, archive)))
	})
}

// StripeDescription is the path of Stripe's OpenAPI description.
func StripeDescription(t testing.TB) string {
	t.Helper()
	return filepath.Join(goModule(t, stripeMock), "embedded", "openapi", "spec3.json")
}

// GraphClient is the folder of the source of Microsoft's Go client for Graph. It is only read.
func GraphClient(t testing.TB) string {
	t.Helper()
	return goModule(t, graphClient)
}

func goModule(t testing.TB, module string) string {
	t.Helper()
	output(t, t.TempDir(), "go", "mod", "download", module)
	return filepath.Join(output(t, "", "go", "env", "GOMODCACHE"), module)
}

// StripeMock starts Stripe's own mock, which checks each request against that description, and returns its origin.
// It takes any key of the form sk_test_123.
func StripeMock(t testing.TB) string {
	t.Helper()
	binary := cached(t, stripeMock, "stripe-mock", func(dir string) {
		output(t, dir, "env", "GOBIN="+dir, "go", "install", stripeMock)
	})
	_, addr := Start(t, func(addr string) Command {
		// Without an address for HTTPS it would listen for that on every interface.
		return Command{Path: binary, Args: []string{"-http-addr", addr, "-https-addr", "127.0.0.1:0"}, Ready: Listening(addr)}
	})
	return "http://" + addr
}

// cached is the path of a file in the user's cache, which fetch makes in an empty folder if it is missing.
func cached(t testing.TB, source, name string, fetch func(dir string)) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "errand-tests", strings.ReplaceAll(source, "/", "_"))
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		fresh, err := os.MkdirTemp(dir, "fetch-") //nolint:usetesting // a rename needs the same file system
		must(t, err)
		defer os.RemoveAll(fresh)
		fetch(fresh)
		must(t, os.Rename(filepath.Join(fresh, name), path))
	}
	return path
}

func output(t testing.TB, dir, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

// ShopifySchema is the path of one version of Shopify's Admin schema, as gzipped introspection.
// The package is only unpacked.
func ShopifySchema(t testing.TB, version string) string {
	t.Helper()
	const source = "@shopify/dev-mcp@1.16.0"
	inside := "package/dist/data/admin_" + version + ".json.gz"
	return cached(t, source, inside, func(dir string) {
		output(t, dir, "tar", "-xzf", output(t, dir, "npm", "pack", "--silent", source), inside)
	})
}

// RunNode runs a module that may import the npm packages, with input as its standard input, and gives its output.
func RunNode(t testing.TB, packages []string, module, input string) string {
	t.Helper()
	modules := cached(t, strings.Join(packages, "+"), "node_modules", func(dir string) {
		output(t, dir, "npm", append([]string{"install", "--silent", "--ignore-scripts", "--prefix", "."}, packages...)...)
	})
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "--eval", module)
	cmd.Dir, cmd.Stdin, cmd.Stderr = filepath.Dir(modules), strings.NewReader(input), &stderr
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("node: %v\n%s", err, stderr.String())
	}
	return string(printed)
}
