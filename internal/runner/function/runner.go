package function

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/errand-run/errand/internal/budget"
	"github.com/errand-run/errand/internal/rawjson"
	"github.com/errand-run/errand/internal/runner/function/bundle"
	"github.com/errand-run/errand/internal/runner/function/pool"
	"github.com/errand-run/errand/internal/runner/function/wire"
	"github.com/errand-run/errand/internal/tool"
)

// Options configure a Pool.
type Options struct {
	// Budget bounds the workers' memory. Nil means no bound.
	Budget *budget.Budget
}

// Pool runs functions.
type Pool struct {
	workers *pool.Pool
}

// NewPool starts nothing until a function is called.
func NewPool(options Options) *Pool {
	if options.Budget == nil {
		options.Budget = budget.New(math.MaxInt64)
	}
	return &Pool{pool.New(options.Budget)}
}

// Close ends the workers.
func (p *Pool) Close() { p.workers.Close() }

// Workers counts the worker processes.
func (p *Pool) Workers() int { return p.workers.Workers() }

// Check proves that a worker starts and runs a function. A worker that cannot confine itself does not start.
func (p *Pool) Check(ctx context.Context) error {
	probe, err := p.Runner(&tool.Definition{Spec: jsontext.Value(`{"code":"export default () => {}"}`)})
	if err != nil {
		return err
	}
	result, err := probe.Run(ctx, &tool.Call{Input: jsontext.Value("{}")})
	if err == nil && result.Error != nil {
		return result.Error
	}
	return err
}

// Runner checks a function's definition and prepares it for calls.
func (p *Pool) Runner(definition *tool.Definition) (tool.Runner, error) {
	var described spec
	err := json.Unmarshal(definition.Spec, &described, json.RejectUnknownMembers(true))
	if err == nil {
		err = described.validate()
	}
	if errors.Is(err, errTooLarge) {
		return nil, tool.Errorf(tool.CodeTooLarge, "Function %s: %s.", definition.Name, err)
	} else if err != nil {
		return nil, tool.Errorf(tool.CodeValidation, "Function %s cannot be used: %s.", definition.Name, err)
	}
	key := sha256.Sum256(definition.Spec)
	return &runner{
		pool:    p,
		key:     key[:],
		code:    wire.Frame{Kind: wire.Code, Head: []byte(described.Fetch), Body: []byte(described.Code)},
		locator: bundle.NewLocator(described.Map),
		paths:   definition.Paths,
		timeout: definition.Timeout(),
	}, nil
}

type runner struct {
	pool     *Pool
	key      []byte
	code     wire.Frame
	locator  *bundle.Locator
	paths    []string
	timeout  time.Duration
	isScript bool
}

func (r *runner) Run(ctx context.Context, call *tool.Call) (tool.Result, error) {
	return r.RunWith(ctx, call, nil)
}

func (r *runner) RunWith(ctx context.Context, call *tool.Call, inner *tool.Inner) (tool.Result, error) {
	inputVars := withSecrets(call.Input, call.Secrets)
	for {
		w, err := r.pool.workers.Acquire(ctx, call.Workspace, call.Memory)
		if ctx.Err() != nil && err != nil {
			return tool.Result{}, tool.Errorf(tool.CodeUnavailable, "No function worker became free within the time limit of %s. Try again shortly.", r.timeout)
		} else if err != nil {
			return tool.Result{}, unavailable(err)
		}
		s := &session{runner: r, call: call, inner: inner, worker: w}
		// A worker that died while idle never saw the call, so another may take it.
		if ending := s.run(ctx, inputVars); ending.delivered || ctx.Err() != nil {
			return s.result(ending)
		}
	}
}

func unavailable(cause error) *tool.Error {
	return tool.Errorf(tool.CodeUnavailable, "The function cannot run now: %s.", cause)
}

// withSecrets adds the secrets last, so that they win over an input of the same name.
func withSecrets(input jsontext.Value, secrets map[string]string) jsontext.Value {
	if len(secrets) == 0 {
		return input
	}
	members := slices.Grow(rawjson.Split(input), len(secrets))
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		members = append(members, rawjson.Member{Name: name, Value: rawjson.Quote(secrets[name])})
	}
	return members.JSON()
}
