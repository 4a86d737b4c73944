package manifest

import (
	"github.com/errand-run/errand/internal/policy"
	"github.com/errand-run/errand/internal/textfile"
)

// LoadRules reads a workspace's rules: a file with the keys that errand.yaml has for them.
// The Report is for the faults that the server goes on to find.
func LoadRules(path string) (*policy.Set, *Report, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, nil, err
	}
	return Decode[policy.Set](path, text)
}
