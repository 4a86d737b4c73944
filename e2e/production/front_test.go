package production

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/errand-run/errand/e2e/rig"
)

// selfSigned is cert.pem and key.pem for 127.0.0.1.
func selfSigned(t *testing.T) rig.Files {
	public, private, err := ed25519.GenerateKey(nil)
	rig.Must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	rig.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	rig.Must(t, err)
	return rig.Files{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	pair := selfSigned(t)
	s := rig.New(t, "serve", rig.Options{Files: pair, Args: []string{"--tls-cert", "cert.pem", "--tls-key", "key.pem"}})
	s.Launch()
	serves := func(pair rig.Files) bool {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(pair["cert.pem"]))
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true}}
		defer client.CloseIdleConnections()
		response, err := client.Get(s.URL + "/healthz")
		return err == nil && response.Body.Close() == nil && response.ProtoMajor == 2
	}
	run(t, "ERRAND_DATA="+s.DataDir+" SSL_CERT_FILE="+filepath.Join(s.Dir, "cert.pem"), "whoami").Want(0, "owner@localhost")
	run(t, "ERRAND_DATA="+s.DataDir, "whoami").Want(2, "not trusted", "SSL_CERT_FILE").Lacks("start a server")
	run(t, "ERRAND_DATA="+s.DataDir, "doctor").Want(1, "not trusted")
	run(t, "ERRAND_TOKEN=any ERRAND_URL="+strings.Replace(s.URL, "https", "http", 1), "whoami").Want(2, "with https://")

	renewed := selfSigned(t)
	s.Write(rig.Files{"cert.pem": renewed["cert.pem"]})
	s.AwaitLog("does not match")
	if !serves(pair) {
		t.Fatal("half a renewal ended the old certificate")
	}
	s.Write(renewed)
	rig.Eventually(t, "the renewed certificate", func() bool { return serves(renewed) })

	run(t, "", "serve", "--listen", "7340").Want(1, "not a host and port")
	run(t, "", "serve", "--tls-cert", "cert.pem").Want(1, "give both")
	run(t, "", "serve", "--tls-cert", "none.pem", "--tls-key", "none.pem").Want(1, "--tls-cert", "none.pem")
}

func TestOnlyATrustedProxyIsBelieved(t *testing.T) {
	t.Parallel()
	run(t, "", "serve", "--listen", "127.0.0.1:0", "--trusted-proxy", "proxy").Want(1, "--trusted-proxy")
	for proxy, believed := range map[string]bool{"127.0.0.0/8": true, "192.0.2.1": false} {
		s := rig.Serve(t, rig.Options{Args: []string{"--trusted-proxy", proxy}})
		guess := func(forwarded string) *rig.Response {
			return s.As("").With("X-Forwarded-For", forwarded).Post(v1+"/login", `{"email":"owner@localhost","password":"a wrong password"}`)
		}
		// What the client wrote itself stands to the left of what the proxy added.
		for n := 0; guess(fmt.Sprintf("198.51.100.%d, 203.0.113.1", n)).Status != http.StatusTooManyRequests; n++ {
			if n == 12 {
				t.Fatal("a client escapes the limit by naming other addresses")
			}
		}
		if apart := guess("203.0.113.2").Status == http.StatusUnauthorized; apart != believed {
			t.Errorf("trusting %s, another client has a limit of its own: %t", proxy, apart)
		}
		link := strings.TrimSpace(run(t, "", "recover", "--data", s.DataDir).Want(0, "--public-url").Stdout)
		cookie := s.As("").With("X-Forwarded-Proto", "https").With("Content-Type", "application/x-www-form-urlencoded").
			Post(link, "password=correct+horse+battery").Want(303).Header.Get("Set-Cookie")
		if strings.Contains(cookie, "Secure") != believed {
			t.Errorf("trusting %s, the cookie is %s", proxy, cookie)
		}
	}
}
