package openapi

import (
	"cmp"
	"slices"
	"strings"
)

// maxVariantMembers bounds the inputs that subtypes add. Past it, the service checks the rest.
const maxVariantMembers = 300

// shapeWithVariants is shapeOf, with the members that only some values have:
// those of a discriminator's subtypes, of alternatives and of conditions.
func (t *translator) shapeWithVariants(schema *node) (*shape, error) {
	s, err := t.shapeOf(schema)
	if err != nil {
		return nil, err
	}
	byName, visited := map[string]*member{}, map[*node]bool{}
	for queue := t.variantsOf(schema, s); len(queue) > 0; queue = queue[1:] {
		if visited[queue[0]] {
			continue
		}
		visited[queue[0]] = true
		variant, err := t.shapeOf(queue[0])
		if err != nil || len(s.variants) > maxVariantMembers || len(visited) > maxVariantMembers {
			s.open = true
			return s, t.ctx.Err()
		}
		s.open = s.open || variant.open || variant.others != nil && variant.others != s.others
		for _, m := range variant.members {
			if s.byName[m.name] != nil {
				continue
			}
			if byName[m.name] == nil {
				byName[m.name] = &member{name: m.name, variant: true}
				s.variants = append(s.variants, byName[m.name])
			}
			if known := byName[m.name]; m.first() != nil && !slices.Contains(known.schemas, m.first()) {
				known.schemas = append(known.schemas, m.first())
			}
		}
		queue = append(queue, t.variantsOf(queue[0], variant)...)
	}
	return s, nil
}

// variantsOf lists the schemas that may add members to an object of shape s. It opens s if some cannot be found.
func (t *translator) variantsOf(schema *node, s *shape) []*node {
	variants := slices.Clone(s.conditional)
	if !s.discriminated {
		return variants
	}
	// A subtype inherits its parent's discriminator, but not its siblings' members.
	own := t.unwrapped(schema)
	subtypes := slices.Clone(t.subtypesOf(own))
	for _, mapped := range own.get("discriminator").get("mapping").members() {
		ref := mapped.text()
		if t.namedSchemas().get(ref) != nil || !strings.ContainsAny(ref, "/#") && !strings.Contains(ref, ".") {
			ref = "#/components/schemas/" + ref
		}
		if subtype, err := t.documents.follow(own, ref); err == nil {
			subtypes = append(subtypes, subtype)
		} else {
			s.open = true
		}
	}
	if len(subtypes) == 0 && own.get("discriminator") != nil {
		s.open = true
	}
	return append(variants, subtypes...)
}

// unwrapped follows references, and the allOf of one part that generators use to put a description beside one.
func (t *translator) unwrapped(schema *node) *node {
	for range maxRefHops {
		schema, _ = t.documents.resolve(schema) // translating it reports the fault
		parts := schema.get("allOf").items()
		if len(parts) != 1 || schema.get("properties") != nil || schema.get("discriminator") != nil {
			break
		}
		schema = parts[0]
	}
	return schema
}

func (t *translator) namedSchemas() *node {
	return cmp.Or(t.root.get("components").get("schemas"), t.root.get("definitions"))
}

// subtypesOf lists the named schemas that extend parent by allOf.
func (t *translator) subtypesOf(parent *node) []*node {
	if t.subtypes == nil {
		t.subtypes = map[*node][]*node{}
		for _, named := range t.namedSchemas().members() {
			child := t.documents.resolveNearby(named)
			for _, part := range child.get("allOf").items() {
				if _, isRef := part.ref(); isRef {
					extended, _ := t.documents.resolve(part) // translating it reports the fault
					t.subtypes[extended] = append(t.subtypes[extended], child)
				}
			}
		}
		delete(t.subtypes, nil)
	}
	return t.subtypes[parent]
}
