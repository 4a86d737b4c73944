package cli_test

import (
	"fmt"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func callAtMCP(agent rig.Client, name, arguments string) *rig.Response {
	const request = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`
	return agent.Post("/mcp", fmt.Sprintf(request, name, arguments)).Want(200)
}

func TestFromInitToAnAgentsApprovedWrite(t *testing.T) {
	t.Parallel()
	s := devOfStarter(t, "2030")
	errand := func(args ...string) *rig.Output { return rig.Command{Args: args, Dir: s.Dir}.Run(t) }
	errand("test").Want(0, "3 passed")
	agent := s.As(find(t, `Bearer ([\w.-]+)`, errand("mcp", "config", "claude-code").Want(0).Stdout))

	const refund = `{"order": "17", "amount": 250}`
	callAtMCP(agent, "2030_refnud", refund).Mentions("@this", "did you mean 2030_refund?")
	callAtMCP(agent, "230_refund", refund).Mentions("@this", "did you mean 2030_refund?")
	callAtMCP(agent, "run_tool", `{"name": "refund"}`).Mentions("@this", "did you mean 2030_refund?")
	id := callAtMCP(agent, "2030_refund", refund).Text("result.structuredContent.id")
	s.CLI("approve", id).Want(0)
	callAtMCP(agent, "get_execution", fmt.Sprintf(`{"id": %q}`, id)).Mentions("result", "Refunded 250 of order 17.")
}

func TestMCPSuggestsNoOtherToolInPlaceOfAWithheldOne(t *testing.T) {
	t.Parallel()
	const manifest = `project: shop
apiTools:
  order: {url: %[1]q}
  orders: {url: %[1]q, allow: [finance@example.com]}
  reorder: {url: %[1]q, method: POST}
`
	files := rig.Files{"errand.yaml": fmt.Sprintf(manifest, startService(t).URL)}
	s := rig.Dev(t, rig.Options{Files: files})
	token := s.CLI("token", "create", "reader", "--personal", "--reads-only", "--tool", "shop.*").Want(0).Stdout
	agent := s.As(find(t, `([\w.-]+)`, token))

	callAtMCP(agent, "shop_ordr", "{}").Mentions("@this", "did you mean shop_order?")
	callAtMCP(agent, "shop_orders", "{}").Mentions("@this", "kept to certain").Lacks("did you mean")
	callAtMCP(agent, "shop_reorder", "{}").Mentions("@this", "reads only").Lacks("did you mean")
}

func TestDevFollowsThePrivateAddressesInDotEnv(t *testing.T) {
	t.Parallel()
	manifest := fmt.Sprintf("project: shop\napiTools:\n  ping: {url: %q}\n", startService(t).URL)
	s := rig.Dev(t, rig.Options{Files: rig.Files{"errand.yaml": manifest}})
	s.Run("shop.ping", nil).Want(403, "error.code", "DESTINATION_BLOCKED")

	s.Write(rig.Files{".env": "ERRAND_ALLOW_PRIVATE=127.0.0.1\n"})
	s.AwaitLog("may reach: 127.0.0.1.")
	s.Run("shop.ping", nil).Want(200, "data.status", "succeeded")

	s.Write(rig.Files{".env": "ERRAND_ALLOW_PRIVATE=http://\n"})
	s.AwaitLog("ERRAND_ALLOW_PRIVATE in .env")
	s.Run("shop.ping", nil).Want(200, "data.status", "succeeded")

	s.Write(rig.Files{".env": "\n"})
	s.AwaitLog("may reach: none.")
	s.Run("shop.ping", nil).Want(403, "error.code", "DESTINATION_BLOCKED")

	flag := []string{"--allow-private", "127.0.0.1:1"}
	flagged := rig.Dev(t, rig.Options{Args: flag, Files: rig.Files{"errand.yaml": manifest}})
	flagged.Write(rig.Files{".env": "ERRAND_ALLOW_PRIVATE=127.0.0.1\n", "errand.yaml": manifest + "approval: writes\n"})
	flagged.AwaitLog("release 2")
	flagged.Run("shop.ping", nil).Want(403)
}
