package memo

import (
	"runtime"
	"testing"
)

func TestASharedValueLastsWhileItIsHeld(t *testing.T) {
	var shared Shared[string, [64]byte]
	builds := 0
	get := func() *[64]byte {
		value, _ := shared.Get("key", func() (*[64]byte, error) {
			builds++
			return new([64]byte), nil
		})
		return value
	}
	held := get()
	runtime.GC()
	if get() != held || builds != 1 {
		t.Errorf("a value that is held was made %d times", builds)
	}
	runtime.GC()
	if get(); builds != 2 {
		t.Error("a value that nobody holds was kept")
	}
}
