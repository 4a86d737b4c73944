package service

import (
	"bytes"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
)

const fileMiB = 200

// fileMebibyte is what the large file repeats. It does not compress.
var fileMebibyte = sync.OnceValue(func() []byte {
	piece := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(piece)
	return piece
})

var fileChecksum = sync.OnceValue(func() uint32 {
	sum := crc32.NewIEEE()
	writeFile(sum)
	return sum.Sum32()
})

func writeFile(to io.Writer) {
	for range fileMiB {
		_, _ = io.Copy(to, bytes.NewReader(fileMebibyte()))
	}
}

func giveFile(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Length", strconv.Itoa(fileMiB<<20))
	writeFile(w)
}

// takeFile accepts only what giveFile sends.
func takeFile(w http.ResponseWriter, r *http.Request) {
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, r.Body); err != nil || sum.Sum32() != fileChecksum() {
		http.Error(w, "another file", http.StatusBadRequest)
		return
	}
	reply(w, []byte(`{"unchanged":true}`))
}
