// Package toolset is a workspace's tools as one caller sees them: it resolves a name,
// decides on permission, and keeps each tool compiled.
package toolset

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/errand-run/errand/internal/access"
	"github.com/errand-run/errand/internal/connection"
	"github.com/errand-run/errand/internal/egress"
	"github.com/errand-run/errand/internal/fitting"
	"github.com/errand-run/errand/internal/memo"
	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/project"
	"github.com/errand-run/errand/internal/search"
	"github.com/errand-run/errand/internal/tool"
)

// Options are what the service works with.
type Options struct {
	Access      *access.Service
	Projects    *project.Service
	Connections *connection.Service
	Network     *egress.Network
	// Compile makes the runner of a function or API tool.
	Compile func(*tool.Definition) (tool.Runner, error)
}

// Service is safe for concurrent use. Its caches are keyed by the stages and connections
// of the services below, which are replaced when they change.
type Service struct {
	Options
	shelves  memo.Map[origin, *shelf]
	policies memo.Map[policyKey, *policy.Policy]
	prepared memo.Map[preparedKey, *Prepared]
}

// New makes the service.
func New(options Options) *Service { return &Service{Options: options} }

// Sweep forgets what nobody used since the last Sweep.
func (s *Service) Sweep() {
	s.shelves.Sweep()
	s.prepared.Sweep()
	s.policies.Sweep()
}

// origin is where tools come from. One of the two is set, except for a script.
type origin struct {
	Stage      *project.Stage
	Connection *connection.Connection
}

// OwnerID and OwnerName are the project's or the connection's.
func (o origin) OwnerID() string {
	if o.Stage != nil {
		return o.Stage.Project.ID
	} else if o.Connection == nil {
		return ""
	}
	return o.Connection.ID
}

func (o origin) OwnerName() string {
	if o.Stage != nil {
		return o.Stage.Project.Name
	}
	return o.Connection.Name
}

// Rules govern all the tools of that project or connection.
func (o origin) Rules() *tool.Rules {
	if o.Stage != nil {
		return &o.Stage.Rules
	}
	return o.Connection.Rules()
}

// Tool is a definition under its rules. It is shared, and never changed.
type Tool struct {
	origin
	tool.Terms
	// Name is the full name, and ID the same with the project's or connection's id in front.
	Name, ID string
	// Definition is the tool as callers know it, which is Unfitted after Fit.
	Definition, Unfitted *tool.Definition
	Fit                  tool.Fit
	// Main is set for a tool in a draft or another environment that uses a secret value of main's.
	Main *InMain
	// unchangedFrom is main's release, for a tool elsewhere that needs no secret and goes where main's goes.
	// Main's rules, limits and hide bind it. Its approval setting stays its own.
	unchangedFrom *project.Stage
}

// PersonID is the owner of the tool's connection, if that is personal.
func (t *Tool) PersonID() string {
	if t.Connection == nil {
		return ""
	}
	return t.Connection.OwnerID
}

// family is the word for the tool that --disable takes.
func (t *Tool) family() string {
	if t.Connection != nil {
		return t.Connection.Connector
	}
	return string(t.Definition.Kind)
}

// shelf holds the tools of one origin.
type shelf struct {
	origin
	// index is made for the first search.
	index  func() *search.Index
	sorted []*Tool
	byName map[string]*Tool
}

func (s *Service) shelf(ctx context.Context, from origin) (*shelf, error) {
	return s.shelves.Get(from, func() (_ *shelf, err error) {
		var definitions []*tool.Definition
		if from.Stage != nil {
			definitions = from.Stage.Tools
		} else if definitions, err = s.Connections.Definitions(ctx, from.Connection); err != nil {
			return nil, err
		}
		made := &shelf{origin: from, byName: make(map[string]*Tool, len(definitions))}
		made.index = sync.OnceValue(func() *search.Index { return indexOf(made.sorted) })
		for _, definition := range definitions {
			t := &Tool{origin: from, Name: from.OwnerName() + "." + definition.Name, ID: from.OwnerID() + "." + definition.Name}
			if from.Stage != nil {
				t.Terms = from.Stage.Rules.Terms(definition, tool.ApprovalNever)
			} else {
				t.Terms, t.Fit = from.Connection.Terms(definition), fitting.Of(from.Rules(), definition)
			}
			t.Definition, t.Unfitted = fitting.Shown(definition, t.Fit), definition
			made.sorted, made.byName[definition.Name] = append(made.sorted, t), t
		}
		slices.SortFunc(made.sorted, func(a, b *Tool) int { return cmp.Compare(a.Name, b.Name) })
		return made, s.bindToMain(ctx, made)
	})
}
