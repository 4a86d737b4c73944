package main

import (
	"fmt"
	"strings"

	"github.com/errand-run/errand/bench/service"
)

func fetchDocument(tool string, size int) task {
	return task{tool, `{"q":"hello"}`, []string{service.Marker}, size}
}

var (
	smallDocument = fetchDocument("bench.small", kibibyte)
	largeDocument = fetchDocument("bench.large", 48*kibibyte)
	remoteTool    = fetchDocument("remote.small", kibibyte)
	listChannels  = task{"chat.list_channels", `{}`, []string{service.Marker}, kibibyte}
	readInCode    = task{input: `{"code":"return tools.call('bench.small', {q: 'hello'})"}`, holds: []string{service.Marker}}
	searchLedger  = task{input: `{"query":"read a ledger entry"}`, holds: []string{"filler_"}}
	gatedNote     = writeNote("bench.gated", 200)
	brokenNote    = writeNote("bench.broken", 200)
)

func documentOfSize(tool string, size int) task {
	return task{tool, fmt.Sprintf(`{"bytes":%d,"q":"hello"}`, size), []string{service.Marker}, size}
}

func writeNote(tool string, size int) task {
	const words = "Pack and ship. "
	return task{tool, `{"text":"` + strings.Repeat(words, size/len(words)) + `"}`, []string{service.Marker}, kibibyte}
}

func selectUsers(count int) task {
	const leastPerRow = 100
	return task{"warehouse.users", fmt.Sprintf(`{"count":%d}`, count), []string{fmt.Sprintf("user%05d@example.com", count)}, count * leastPerRow}
}

// tenOrders alternate between paid and open. The paid ones come to 237.5.
func tenOrders() string {
	orders := make([]string, 10)
	for i := range orders {
		orders[i] = fmt.Sprintf(`{"id":%d,"status":%q,"quantity":%[1]d,"price":9.5}`, i+1, []string{"paid", "open"}[i%2])
	}
	return "[" + strings.Join(orders, ",") + "]"
}

var transformOrders = task{"bench.transform", `{"customer":"ada","orders":` + tenOrders() + `}`, []string{service.Marker, "237.5"}, 0}
