package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/mail"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand-run/errand/examples/internal/demo"
)

type order struct {
	Customer string `json:"customer"`
	Cents    int    `json:"cents"`
}

// services stands in for the shop and for Gmail.
func services() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Printf("[shop] Order %s was read.\n", r.PathValue("id"))
		demo.Answer(w, order{"ana@example.com", 2500})
	})
	mux.HandleFunc("POST /orders/{id}/refunds", func(w http.ResponseWriter, r *http.Request) {
		fmt.Printf("[shop] Refunded %s cents.\n", bodyOf(r).Get("cents"))
		demo.Answer(w, map[string]string{"id": "re_1"})
	})
	mux.HandleFunc("GET /receipts/{id}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/pdf")
		fmt.Fprint(w, "%PDF-1.4 a receipt")
	})
	mux.HandleFunc("GET /gmail/v1/users/me/settings/sendAs", func(w http.ResponseWriter, _ *http.Request) {
		demo.Answer(w, map[string]string{})
	})
	mux.HandleFunc("POST /gmail/v1/users/me/messages/send", sendMail)
	return mux
}

func sendMail(w http.ResponseWriter, r *http.Request) {
	raw, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(bodyOf(r).Get("raw").String(), "="))
	message, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil || !bytes.Contains(raw, []byte("receipt.pdf")) {
		http.Error(w, "this is no mail with a receipt", http.StatusBadRequest)
		return
	}
	fmt.Printf("[mail] Sent receipt.pdf to %s.\n", message.Header.Get("To"))
	demo.Answer(w, map[string]string{"id": "m1"})
}

func bodyOf(r *http.Request) gjson.Result {
	body, _ := io.ReadAll(r.Body) // a cut body has none of the fields
	return gjson.ParseBytes(body)
}
