//go:build unix && long

package proof

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/errand-run/errand/e2e/rig"
)

func TestThePromiseHoldsUnderTwoThousandFaults(t *testing.T) {
	onBothStores(t, fullRun, 210*time.Second)
}

// sabotage is a change to a file of internal/execute. Its ON is true only in the run that tries it.
type sabotage struct {
	name, file, sound, broken string
	breaks                    guarantee
}

var sabotages = []sabotage{
	// Only for one tool, since no repeat of a call that waits would ever find it decided.
	{"keys are ignored", "idempotency.go", `if c.request.IdempotencyKey == "" {`,
		`if c.request.IdempotencyKey == "" || ON && c.record.Tool == "shop.relay" {`, sentTwice},
	{"the loser of two approvals sends too", "approve.go",
		`} else if !c.onDisk {`, `} else if !c.onDisk && !ON {`, sentTwice},
	{"one person counts twice", "quorum.go",
		`if !r.approvedBy(person.ID) {`, `if !r.approvedBy(person.ID) || ON {`, sentUnapproved},
	{"limits are not checked under their lock", "limits.go",
		`&& !charge.WaivedBy(approved) {`, `&& !charge.WaivedBy(approved) && !ON {`, limitPassed},
	{"an unkeyed write is sent before it is stored", "run.go",
		`if c.run.Write || c.long != nil`, `if c.run.Write && !ON || c.long != nil`, unrecorded},
	{"a dead node's writes count as failed", "overdue.go",
		`case r.detail.Write:`, `case r.detail.Write && !ON:`, misreported},
	{"the record is not what was answered", "perform.go",
		`var kept *store.Payload`, `var kept *store.Payload; if ON { c.record.Status = tool.StatusUnknown }`, misreported},
}

// buildSabotaged builds errand with all the changes, and leaves the checkout as it is.
func buildSabotaged(t *testing.T) string {
	sources, scratch := filepath.Join(rig.Root(), "internal", "execute"), t.TempDir()
	files := rig.Files{"sabotage.go": `package execute; import "os"; var sabotage = os.Getenv("SABOTAGE")`}
	for _, s := range sabotages {
		if files[s.file] == "" {
			source, err := os.ReadFile(filepath.Join(sources, s.file))
			rig.Must(t, err)
			files[s.file] = string(source)
		}
		if strings.Count(files[s.file], s.sound) != 1 {
			t.Fatalf("%s no longer has %s once; find another way in which %s", s.file, s.sound, s.name)
		}
		broken := strings.ReplaceAll(s.broken, "ON", "(sabotage == "+strconv.Quote(s.name)+")")
		files[s.file] = strings.Replace(files[s.file], s.sound, broken, 1)
	}
	replaced := map[string]string{}
	for name := range files {
		replaced[filepath.Join(sources, name)] = filepath.Join(scratch, name)
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	rig.Must(t, err)
	files["overlay.json"] = string(overlay)
	rig.Write(t, scratch, files)

	binary := filepath.Join(scratch, "errand")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w",
		"-overlay", filepath.Join(scratch, "overlay.json"), "-o", binary, "./cmd/errand")
	build.Dir, build.Env = rig.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func TestTheCheckerNoticesEachBrokenGuarantee(t *testing.T) {
	binary := buildSabotaged(t)
	for _, s := range sabotages {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			// Some breaks show only when a fault meets a call, so a run that sees none is not the last.
			for range 5 {
				c := startCluster(t, rig.Options{Binary: binary, Env: []string{"SABOTAGE=" + s.name}}, "")
				if cases := prove(c, func() { c.killOften(20) }).broken[s.breaks]; cases != nil {
					t.Logf("%s, %d times, as in: %s", s.breaks, len(cases), cases[0])
					return
				}
			}
			t.Errorf("nothing was found %s", s.breaks)
		})
	}
}

func (c *cluster) killOften(times int) {
	for range times {
		time.Sleep(300 * time.Millisecond)
		c.kill(c.nodes[0])()
	}
}
