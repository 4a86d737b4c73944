package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/errand-run/errand/internal/spelling"
	"github.com/errand-run/errand/internal/tool"
)

// CheckUses checks what functions name under `uses`, as far as the file alone can tell.
func (p *Project) CheckUses() (bad []tool.FieldError) {
	own := map[string]*tool.Definition{}
	for i := range p.Tools {
		own[p.Name+"."+p.Tools[i].Name] = &p.Tools[i]
	}
	search := cycleSearch{tools: own, done: map[string]bool{}}
	for _, definition := range p.Tools {
		for i, name := range definition.Uses {
			fault := p.checkUse(name, own)
			if cycle := search.from(name, []string{p.Name + "." + definition.Name}); fault == "" && cycle != nil {
				fault = "makes a cycle: " + strings.Join(cycle, " uses ")
			}
			if fault != "" {
				bad = append(bad,
					tool.FieldError{Field: fmt.Sprintf("functions.%s.uses.%d", definition.Name, i), Message: fault})
			}
		}
	}
	return bad
}

func (p *Project) checkUse(name string, own map[string]*tool.Definition) (fault string) {
	owner, action, isFull := strings.Cut(name, ".")
	_, isDeclared := p.Connections[owner]
	switch {
	case !isFull || action == "" || strings.Contains(name, "*"):
		return "must be one tool's full name, as in " + p.Name + ".TOOL or CONNECTION.TOOL"
	case owner == p.Name && own[name] == nil:
		return "the project has no such tool; " + spelling.Suggest(name, slices.Sorted(maps.Keys(own)))
	case owner != p.Name && !isDeclared:
		return "a function may use only the project's tools, and those of the connections that this file declares"
	}
	return ""
}

// cycleSearch visits each tool once, so a cycle is reported once.
type cycleSearch struct {
	tools map[string]*tool.Definition
	done  map[string]bool
}

func (s cycleSearch) from(name string, path []string) (cycle []string) {
	if start := slices.Index(path, name); start >= 0 {
		return append(slices.Clone(path[start:]), name)
	} else if s.done[name] || s.tools[name] == nil {
		return nil
	}
	s.done[name] = true
	for _, used := range s.tools[name].Uses {
		if cycle := s.from(used, append(path, name)); cycle != nil {
			return cycle
		}
	}
	return nil
}
