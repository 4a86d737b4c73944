package memo

import (
	"runtime"
	"sync"
	"weak"
)

// Shared lets all who need the same value hold one copy, and keeps none that nobody holds. Its zero value is ready.
type Shared[K comparable, V any] struct {
	values sync.Map // from K to weak.Pointer[V]
}

// Get returns the value that another holds for key, or else makes it.
func (s *Shared[K, V]) Get(key K, build func() (*V, error)) (*V, error) {
	if value := s.held(key); value != nil {
		return value, nil
	}
	value, err := build()
	if err != nil {
		return nil, err
	}
	if earlier := s.held(key); earlier != nil { // another made it meanwhile
		return earlier, nil
	}
	pointer := weak.Make(value)
	s.values.Store(key, pointer)
	runtime.AddCleanup(value, func(key K) { s.values.CompareAndDelete(key, pointer) }, key)
	return value, nil
}

func (s *Shared[K, V]) held(key K) *V {
	stored, _ := s.values.Load(key)
	pointer, _ := stored.(weak.Pointer[V])
	return pointer.Value()
}
