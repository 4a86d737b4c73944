package main

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
)

const (
	chartWidth, margin = 760, 20
	barLeft, barSpan   = 150, 520
	barHeight, rowStep = 14, 19
	ours, theirs       = "#1f6feb", "#afb8c1"
)

// chart draws each comparison with a peer as bars, to the scale of its own fastest server.
func (r *report) chart() string {
	var body strings.Builder
	text := func(x float64, y int, attributes, content string) {
		fmt.Fprintf(&body, `<text x="%.1f" y="%d"%s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
	}
	text(margin, 30, ` font-size="16" font-weight="600"`, "Calls a second, with every guard of Errand's on")
	text(margin, 48, ` fill="#59636e" font-size="11"`, r.method())
	y := 60
	for _, c := range r.Comparisons {
		if other := c.Servers[1].Server; strings.HasPrefix(other, "Errand") || strings.HasPrefix(other, "itself") {
			continue
		}
		y += rowStep + 6
		text(margin, y, ` font-weight="600"`, c.Title)
		text(chartWidth-margin, y, ` text-anchor="end" fill="#59636e"`, times(c.Ratio)+" "+c.Servers[1].Server)
		fastest := slices.MaxFunc(c.Servers, func(a, b throughput) int { return cmp.Compare(a.CallsPerSecond, b.CallsPerSecond) })
		for i, s := range c.Servers {
			y += rowStep
			width, color := barSpan*s.CallsPerSecond/fastest.CallsPerSecond, theirs
			if i == 0 {
				color = ours
			}
			text(barLeft-8, y, ` text-anchor="end"`, s.Server)
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.1f" height="%d" rx="2" fill="%s"/>`+"\n", barLeft, y-barHeight+3, width, barHeight, color)
			text(barLeft+width+6, y, "", rounded(s.CallsPerSecond))
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="system-ui, sans-serif" font-size="12" fill="#1f2328">
<rect width="100%%" height="100%%" rx="6" fill="#fff"/>
%s</svg>
`, chartWidth, y+margin, body.String())
}
