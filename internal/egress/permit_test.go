package egress_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/errand-run/errand/internal/egress"
)

func TestAWriteAsksItsPermitBeforeTheFirstByte(t *testing.T) {
	var received atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { received.Add(1) }))
	defer service.Close()
	network, err := egress.New(egress.Options{AllowPrivate: []string{"127.0.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	defer network.Close()
	address, _ := url.Parse(service.URL)
	send := func(write bool, answer error) error {
		ctx := egress.WithPermit(t.Context(), func() error { return answer })
		_, err := network.Gate(true).Send(ctx, egress.Request{Method: "POST", URL: address, Body: []byte("x"), Write: write}, nil)
		return err
	}
	late := errors.New("too late")
	// The first goes on a new connection, and the second on one that is used again.
	for range 2 {
		if err := send(true, late); !errors.Is(err, late) || !errors.As(err, new(*egress.UnsentError)) {
			t.Errorf("a write without its permit gave %v", err)
		}
		if err := errors.Join(send(true, nil), send(false, late)); err != nil {
			t.Error(err)
		}
	}
	if received.Load() != 4 {
		t.Errorf("the service got %d requests, want 4", received.Load())
	}
}
