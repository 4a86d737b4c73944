package connection

import (
	"context"
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

type runnerFunc func()

func (f runnerFunc) Run(context.Context, *tool.Call) (tool.Result, error) {
	f()
	return tool.Result{Status: tool.StatusFailed, Error: tool.Errorf(tool.CodeTool, "no")}, nil
}

func TestASessionOutlastsSweepsWhileItsCallRuns(t *testing.T) {
	closed := 0
	c := &Connection{connector: &tool.Connector{Open: func(tool.Account) (*tool.Session, error) {
		return &tool.Session{Close: func() { closed++ }}, nil
	}}}
	s := New(Options{})
	session, err := s.Open(c)
	if err != nil {
		t.Fatal(err)
	}
	sweepTwice := func() {
		s.Sweep()
		s.Sweep()
	}
	if _, err := s.Run(t.Context(), c, session, runnerFunc(sweepTwice), &tool.Call{}); err != nil || closed != 0 {
		t.Fatalf("closed %d times during the call: %v", closed, err)
	}
	if sweepTwice(); closed != 1 {
		t.Errorf("closed %d times after the call", closed)
	}
}
