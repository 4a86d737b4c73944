package toolset

import (
	"testing"

	"github.com/errand-run/errand/internal/tool"
)

func TestTheSameToolsShareOneIndex(t *testing.T) {
	toolsOf := func(owner, description string) []*Tool {
		return []*Tool{{Name: owner + ".get", Definition: &tool.Definition{Name: "get", Description: description}}}
	}
	first := indexOf(toolsOf("ann", "Get an order"))
	if indexOf(toolsOf("bo", "Get an order")) != first {
		t.Error("a second person's equal tools were indexed again")
	}
	if indexOf(toolsOf("bo", "Get an invoice")) == first {
		t.Error("tools that differ got the same index")
	}
}
