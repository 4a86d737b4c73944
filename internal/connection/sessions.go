package connection

import (
	"maps"
	"sync"
)

// openSessions holds each configuration's session for as long as it is used. Its zero value is ready.
type openSessions struct {
	mu    sync.RWMutex
	byKey map[string]*Session
}

// get returns a session, and opens it if need be. Opening sends nothing, so the lock is not held for long.
func (o *openSessions) get(key string, open func() (*Session, error)) (*Session, error) {
	o.mu.RLock()
	session := o.byKey[key]
	if session != nil && !session.wanted.Load() {
		session.wanted.Store(true)
	}
	o.mu.RUnlock()
	if session != nil {
		return session, nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if session = o.byKey[key]; session == nil {
		var err error
		if session, err = open(); err != nil {
			return nil, err
		}
		if o.byKey == nil {
			o.byKey = map[string]*Session{}
		}
		o.byKey[key] = session
	}
	session.wanted.Store(true)
	return session, nil
}

// closeUnused closes the sessions that nobody asked for since it last ran, unless they are still at work.
func (o *openSessions) closeUnused() {
	o.closeIf(func(session *Session) bool {
		busy := session.calls.Load() > 0 || session.Busy != nil && session.Busy()
		return !session.wanted.Swap(false) && !busy
	})
}

func (o *openSessions) closeAll() { o.closeIf(func(*Session) bool { return true }) }

func (o *openSessions) closeIf(over func(*Session) bool) {
	var closing []*Session
	o.mu.Lock()
	maps.DeleteFunc(o.byKey, func(_ string, session *Session) bool {
		if !over(session) {
			return false
		}
		closing = append(closing, session)
		return true
	})
	o.mu.Unlock()
	for _, session := range closing {
		session.close()
	}
}
