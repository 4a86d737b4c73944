package mcpcall

import (
	"context"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/errand-run/errand/internal/tool"
)

// wholeProgram is the share that a write takes. A read takes 1.
const wholeProgram = math.MaxInt32

// turns lets reads run together, and each write alone, in the order of their arrival.
// Most local programs were written for one caller. They load a file, change it and save it,
// so that of two writes that overlap one is lost, though both report success.
type turns struct{ shares *semaphore.Weighted }

func newTurns() turns { return turns{semaphore.NewWeighted(wholeProgram)} }

// await returns when it is the call's turn, which lasts until release is called.
func (t turns) await(ctx context.Context, write bool) (release func(), err error) {
	share := int64(1)
	if write {
		share = wholeProgram
	}
	if t.shares.Acquire(ctx, share) != nil {
		return nil, tool.Errorf(tool.CodeUnavailable,
			"The local MCP server was busy with earlier calls, so nothing was sent. Try again.")
	}
	return func() { t.shares.Release(share) }, nil
}
