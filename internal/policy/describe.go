package policy

import (
	"cmp"
	"strconv"
	"strings"
)

// Describe says in words which calls the scope covers.
func (s Scope) Describe() string {
	words := cmp.Or(string(s.Effect), "call") + "s"
	if len(s.Tools) > 0 {
		words += " to " + strings.Join(s.Tools, ", ")
	}
	if len(s.Connectors) > 0 {
		words += " through " + strings.Join(s.Connectors, ", ")
	}
	if len(s.Callers) > 0 {
		words += " by " + strings.Join(s.Callers, ", ")
	}
	if s.When != "" {
		words += " when " + strings.Join(strings.Fields(s.When), " ")
	}
	return words
}

// Describe says the limit in words, as in "20 calls in 1h for each caller".
func (l Limit) Describe() string {
	most := string(l.Max) + " for " + l.Sum
	if l.Calls > 0 {
		most = counted(l.Calls, "call")
	}
	if l.Per == PerWorkspace {
		return most + " in " + l.Window + " for the workspace"
	}
	return most + " in " + l.Window + " for each " + string(l.Per)
}

// Describe says who is asked, as in "2 approvals from group:finance". It is empty for the tool's usual approval.
func (a Asking) Describe() string {
	if len(a.Approvers) == 0 && a.Quorum <= 1 {
		return ""
	}
	return approvalsFrom(max(a.Quorum, 1), a.Approvers)
}

func approvalsFrom(quorum int, approvers []string) string {
	words := counted(quorum, "approval")
	if len(approvers) > 0 {
		words += " from " + strings.Join(approvers, ", ")
	}
	return words
}

// Describe says the need in words, as in "2 approvals from group:finance, under the rule big-refunds."
func (n Need) Describe() string {
	words := approvalsFrom(n.Quorum, n.Approvers)
	if n.Rule != "" {
		words += ", under the rule " + n.Rule
	}
	return sentences(words+".", n.Message)
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}
