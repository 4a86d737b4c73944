//go:build long && !race

package rawjson_test

import (
	"testing"

	"github.com/errand-run/errand/internal/egress"
)

func TestEveryShapeAtTheLimit(t *testing.T) { holdToSize(t, egress.MaxReplyBytes) }
