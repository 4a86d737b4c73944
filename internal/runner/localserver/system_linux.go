package localserver

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// executable stays this very program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// preferForKilling makes the program, and not Errand, the kernel's choice when the machine runs out of memory.
func preferForKilling() { _ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) }

// adoptOrphans keeps a child that detaches itself among the keeper's descendants.
func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// descendants lists the processes below one. Those that end meanwhile are passed over.
func descendants(ancestor int) []int {
	found := []int{ancestor}
	for i := 0; i < len(found); i++ {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", found[i]))
		for _, thread := range threads {
			children, _ := os.ReadFile(thread)
			for child := range strings.FieldsSeq(string(children)) {
				if pid, err := strconv.Atoi(child); err == nil {
					found = append(found, pid)
				}
			}
		}
	}
	return found[1:]
}

// memoryOf is what the processes hold, without the pages of their programs' files.
func memoryOf(processes []int) (bytes int64) {
	for _, pid := range processes {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		for line := range strings.Lines(string(status)) {
			if name, value, _ := strings.Cut(line, ":"); name == "RssAnon" || name == "RssShmem" || name == "VmSwap" {
				var kibibytes int64
				_, _ = fmt.Sscan(value, &kibibytes)
				bytes += kibibytes << 10
			}
		}
	}
	return bytes
}
