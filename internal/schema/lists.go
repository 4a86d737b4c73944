package schema

import (
	"fmt"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/errand-run/errand/internal/rawjson"
)

func (c *checker) checkList(s *node, list rawjson.Value, r *report) bool {
	ok := true
	if s.MinItems != nil || s.MaxItems != nil {
		count := c.count(list)
		if s.MinItems != nil && count < *s.MinItems {
			ok = r != nil && c.fault(r, &kind.MinItems{Got: count, Want: *s.MinItems})
		}
		if s.MaxItems != nil && count > *s.MaxItems {
			ok = r != nil && c.fault(r, &kind.MaxItems{Got: count, Want: *s.MaxItems})
		}
	}
	if s.Items != nil || s.Items2020 != nil || len(s.PrefixItems) > 0 {
		for item := list.Parts(); (ok || r.wantsMore()) && c.next(&item); {
			schema, allowed := itemSchema(s, item.Index)
			if !allowed {
				return c.refuse(r, fmt.Sprintf("has too many items; leave out the last %d", c.count(list)-item.Index))
			}
			ok = (schema == nil || c.checkPart(schema, &item, r)) && ok
		}
	}
	if s.Contains != nil && (ok || r.wantsMore()) {
		ok = c.checkContains(s, list, r) && ok
	}
	if s.UniqueItems && (ok || r.wantsMore()) {
		ok = c.checkUnique(list, r) && ok
	}
	return ok
}

// itemSchema is what s asks of the item at index, or nil. allowed is false if there may be no such item.
func itemSchema(s *node, index int) (schema *node, allowed bool) {
	switch items := s.Items.(type) {
	case *node:
		return items, true
	case []*node:
		if index < len(items) {
			return items[index], true
		}
		schema, _ = s.AdditionalItems.(*node)
		return schema, s.AdditionalItems != false
	}
	if index < len(s.PrefixItems) {
		return s.PrefixItems[index], true
	}
	return s.Items2020, true
}

func (c *checker) checkContains(s *node, list rawjson.Value, r *report) bool {
	count, least := 0, 1
	if s.MinContains != nil {
		least = *s.MinContains
	}
	for item := list.Parts(); c.next(&item); {
		if c.fits(s.Contains, item.Value) {
			count++
		}
	}
	switch {
	case count < least:
		return c.refuse(r, "has too few of the items that the schema's contains rule asks for")
	case s.MaxContains != nil && count > *s.MaxContains:
		return c.refuse(r, "has too many of the items that the schema's contains rule asks for")
	}
	return true
}

// checkUnique compares 64-bit hashes with a seed of this process, so no caller can make two items collide.
func (c *checker) checkUnique(list rawjson.Value, r *report) bool {
	count := c.count(list)
	if c.hold(&c.heldForHashes, 8*count); !c.spend(4 * count) {
		return false
	}
	c.hashes = slices.Grow(c.hashes[:0], count)
	for item := list.Parts(); c.next(&item); {
		c.hashes = append(c.hashes, c.hash(item.Value))
	}
	slices.Sort(c.hashes)
	for i := 1; i < len(c.hashes); i++ {
		if c.hashes[i] == c.hashes[i-1] {
			return r != nil && c.fault(r, &kind.UniqueItems{Duplicates: c.firstTwoWith(c.hashes[i], list)})
		}
	}
	return true
}

func (c *checker) firstTwoWith(hash uint64, list rawjson.Value) (indexes [2]int) {
	found := 0
	for item := list.Parts(); found < len(indexes) && c.next(&item); {
		if c.hash(item.Value) == hash {
			indexes[found] = item.Index
			found++
		}
	}
	return indexes
}
