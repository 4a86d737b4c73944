package httptools

import (
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/errand-run/errand/e2e/rig"
)

// serveTLS has a certificate for 127.0.0.1 and *.example.com, which it also returns as PEM.
func serveTLS(t *testing.T) (*service, string) {
	t.Helper()
	s := newService(t, answerOK)
	s.EnableHTTP2, s.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	s.StartTLS()
	return s, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}))
}

const keyedTool = `
  ping: {method: POST, url: "{base}/ping", headers: {X-Key: "{key}"}, secrets: {key: shop_key}}
`

func TestPrivateCA(t *testing.T) {
	t.Parallel()
	upstream, certificate := serveTLS(t)
	options := shop(upstream.URL, keyedTool)
	options.Files["ca.pem"] = certificate
	s := rig.Dev(t, options)
	s.Run("shop.ping", nil).Want(200, "data.status", "failed", "data.error.code", "CONNECTION_FAILED").Mentions("data.error.message", "certificate", "--ca-file")
	equal(t, len(upstream.taken()), 0)

	s.Options.Args = rig.AllowLoopback("--ca-file", "ca.pem")
	s.Restart()
	before := upstream.connections.Load()
	for range 3 {
		s.Run("shop.ping", nil).Want(200, "data.status", "succeeded")
		equal(t, upstream.only(t).Proto, "HTTP/2.0")
	}
	equal(t, upstream.connections.Load()-before, 1)
}

// tunnelTo is a proxy that takes every CONNECT to one listener.
func tunnelTo(target net.Listener) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", target.Addr().String())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
}

func TestHTTPSProxy(t *testing.T) {
	t.Parallel()
	upstream, certificate := serveTLS(t)
	proxy := serve(t, tunnelTo(upstream.Listener))
	// Loopback addresses bypass a proxy. A label this long is a name that fails to resolve without any query being sent.
	host := strings.Repeat("a", 64) + ".example.com"
	options := shop("https://"+host, keyedTool+"  unlisted: {url: 'https://"+host+":8443/'}\n")
	options.Files["ca.pem"] = certificate
	options.Args = []string{"--ca-file", "ca.pem", "--allow-private", host + ":443"}
	options.Env = append(options.Env, "HTTPS_PROXY=http://ana:proxy-canary@"+proxy.Listener.Addr().String())
	s := rig.Dev(t, options)

	for range 2 {
		s.Run("shop.ping", nil).Want(200, "data.status", "succeeded")
		got := upstream.only(t)
		equal(t, got.Header.Get("X-Key")+got.Header.Get("Proxy-Authorization"), secret)
	}
	s.Run("shop.unlisted", nil).Want(200, "data.status", "failed").Mentions("data.error.message", "--allow-private")
	connects := proxy.taken() // a busy transport may dial a spare connection
	equal(t, len(connects) > 0, true)
	for _, connect := range connects {
		equal(t, connect.Method+" "+connect.Host+connect.Header.Get("X-Key"), "CONNECT "+host+":443")
		equal(t, connect.Header.Get("Proxy-Authorization"), "Basic "+inBase64("ana:proxy-canary"))
	}
	s.NoLeak("canary")
}
