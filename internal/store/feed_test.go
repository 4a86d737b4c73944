package store

import (
	"testing"
)

func FuzzParseFeedPlace(f *testing.F) {
	f.Add(FeedPlace{1798894800000, 0x0585099904400000, 3}.String())
	f.Add("1--1-1")
	f.Fuzz(func(t *testing.T, cursor string) {
		if place, ok := ParseFeedPlace(cursor); ok && cursor != "" && (place.String() != cursor || place.item < 0) {
			t.Errorf("%q is read as %s", cursor, place)
		}
	})
}
