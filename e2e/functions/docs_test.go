package functions_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

func TestTheManualsExamples(t *testing.T) {
	t.Parallel()
	const page, key = "docs/functions.md", "signing-canary"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature := hmac.New(sha256.New, []byte(key))
		io.Copy(signature, r.Body)
		if r.URL.Path == "/stock" {
			w.Header().Set("Content-Type", "application/json")
			io.WriteString(w, `{"count":3}`)
		} else if r.Header.Get("X-Signature") != hex.EncodeToString(signature.Sum(nil)) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(service.Close)
	files := rig.Examples(t, page, "https://hooks.example", service.URL, "hooks.example", "127.0.0.1")
	s := rig.Dev(t, rig.Options{Files: files, Args: rig.AllowLoopback(), Env: []string{"HOOK_KEY=" + key}})
	shown := func(name string) string { return rig.JSON(files[name]).Text("@this") }

	s.Run("shop.total", `{"price":2.5,"quantity":4}`).Want(200, "data.status", "succeeded", "data.output", shown("total.output"))
	s.CLI("run", "shop.total", "price=2.5", "quantity=4").Want(0, "Priced")
	s.Run("shop.notify", `{"text":"Grüße"}`).Want(200, "data.output.outputVars.accepted", true)
	s.Run("shop.stock", nil).Want(200, "data.output.outputVars.count", 3, "data.output.outputVars.raw", `{"count":3}`)
	s.Run("shop.receipt", `{"paidAt":"2026-07-01T12:00:00Z","amount":1234.5}`).Want(200, "data.output.outputVars", shown("receipt.output"))
	s.NoLeak(key)
}
