package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	saturation   = 1.2 // BM25's k1
	prefixWeight = 0.5 // of a word that only starts with the one asked for
	minPrefix    = 2

	// What is left of the score of a tool that is deprecated, or that writes where the request asks to read
	// or the reverse.
	deprecatedShare  = 0.6
	wrongEffectShare = 0.7
	// otherServiceShare is left to the tools of one service when the request names another.
	otherServiceShare = 0.6

	// A query that is just a name puts that tool first, and then the tools of that project or connection.
	exactNameBonus  = math.MaxInt16
	exactOwnerBonus = exactNameBonus / 2
)

// Group is the documents of one project or connection.
type Group struct {
	*Index
	// Owner is what stands before the dot in their full names.
	Owner string
	// Service is the name and title of their connector, and Keywords what people call it.
	Service  string
	Keywords []string
}

// ranking is one search. Its slices go by position: the documents of all groups, one after the other.
type ranking struct {
	groups []Group
	// named and called hold each group's terms: of its owner and service, and of its keywords.
	named, called [][]string

	scores []float32
	// matched counts the query's words that a document has, and inName those that its name has. Synonyms count in part.
	matched, inName []float32
	// best and bestInName are for the word in hand.
	best, bestInName []float32
	reads            []bool
}

// Search gives the positions of the documents that match any word of query, best first.
// A limit of 0 or less means all. keep, if not nil, says which documents may be returned.
func Search(groups []Group, query string, limit int, keep func(position int) bool) []int {
	r := newRanking(groups)
	asked := parse(query)
	for _, word := range asked.words {
		r.add(word)
	}
	r.weigh(asked, strings.TrimSpace(query))
	var found []int
	for position, score := range r.scores {
		if score > 0 && (keep == nil || keep(position)) {
			found = append(found, position)
		}
	}
	slices.SortFunc(found, r.compare)
	if limit > 0 && len(found) > limit {
		return found[:limit]
	}
	return found
}

// compare puts the better document first, and of two equal ones a read.
func (r *ranking) compare(a, b int) int {
	switch {
	case r.scores[a] != r.scores[b]:
		return cmp.Compare(r.scores[b], r.scores[a])
	case r.reads[a] == r.reads[b]:
		return a - b
	case r.reads[a]:
		return -1
	}
	return 1
}

func newRanking(groups []Group) *ranking {
	r, total := &ranking{groups: groups}, 0
	b := builder{stems: map[string]string{}}
	for _, group := range groups {
		total += len(group.entries)
		r.named = append(r.named, b.termsOf(group.Owner+" "+group.Service, true))
		r.called = append(r.called, b.termsOf(strings.Join(group.Keywords, " "), true))
	}
	for _, perDocument := range []*[]float32{&r.scores, &r.matched, &r.inName, &r.best, &r.bestInName} {
		*perDocument = make([]float32, total)
	}
	r.reads = make([]bool, total)
	return r
}

// add scores one word of the query by the best of its senses in each document.
func (r *ranking) add(word []sense) {
	clear(r.best)
	clear(r.bestInName)
	own := word[0].term
	ceiling, known := r.rarity(own)
	if !known && len(own) >= minPrefix {
		for _, group := range r.groups {
			for _, term := range group.completions(own) {
				if completed := (sense{term, prefixWeight}); !slices.Contains(word, completed) {
					word = append(word, completed)
				}
			}
		}
	}
	for _, one := range word {
		// A rare synonym must not outrank the word itself.
		rarity, _ := r.rarity(one.term)
		r.score(one, min(rarity, ceiling))
	}
	for position, score := range r.best {
		if score > 0 {
			r.scores[position] += score
			r.matched[position]++
			r.inName[position] += r.bestInName[position]
		}
	}
}

// rarity is a term's inverse document frequency.
func (r *ranking) rarity(term string) (_ float32, known bool) {
	holders := 0
	for i, group := range r.groups {
		if r.ownerFrequency(i, term) > 0 {
			holders += len(group.entries)
		} else {
			holders += len(group.postingsOf(term))
		}
	}
	return float32(math.Log1p((float64(len(r.scores)-holders) + 0.5) / (float64(holders) + 0.5))), holders > 0
}

func (r *ranking) ownerFrequency(group int, term string) float32 {
	switch {
	case slices.Contains(r.named[group], term):
		return ownerWeight
	case slices.Contains(r.called[group], term):
		return summaryWeight
	}
	return 0
}

func (r *ranking) score(one sense, rarity float32) {
	first := 0
	for i, group := range r.groups {
		raise := func(doc int, frequency float32) {
			r.best[first+doc] = max(r.best[first+doc], one.weight*rarity*frequency/(frequency+saturation))
		}
		ofOwner := r.ownerFrequency(i, one.term)
		for doc := 0; ofOwner > 0 && doc < len(group.entries); doc++ {
			raise(doc, ofOwner)
		}
		for _, p := range group.postingsOf(one.term) {
			raise(int(p.doc), p.frequency+ofOwner)
			if p.inName {
				r.bestInName[first+int(p.doc)] = max(r.bestInName[first+int(p.doc)], one.weight)
			}
		}
		first += len(group.entries)
	}
}

// level makes a group's documents equal. A query that only names their service favours none that repeats the name.
func (r *ranking) level(from, to int) {
	best := slices.Max(r.scores[from:to])
	for position := from; position < to; position++ {
		r.scores[position], r.inName[position] = best, 0
	}
}

// weigh judges each document as a whole.
func (r *ranking) weigh(asked request, query string) {
	isNamed := make([]bool, len(r.groups))
	for i := range r.groups {
		isNamed[i] = slices.ContainsFunc(asked.words, func(word []sense) bool {
			return slices.Contains(r.named[i], word[0].term) && !isEveryday(word[0].term)
		})
	}
	position := 0
	for i, group := range r.groups {
		ownName, _ := strings.CutPrefix(query, group.Owner+".")
		saysMore := func(word []sense) bool { return !slices.Contains(r.named[i], word[0].term) }
		if len(group.entries) > 0 && isNamed[i] && !slices.ContainsFunc(asked.words, saysMore) {
			r.level(position, position+len(group.entries))
		}
		for _, doc := range group.entries {
			// Matching more of the words beats matching one rare word well.
			score := r.scores[position] * float32(math.Sqrt(float64(r.matched[position])))
			// Of create_issue and create_issue_comment, "create issue" means the one with no more to its name.
			score *= 1 + min(1, r.inName[position]/float32(max(doc.nameTerms, 1)))/2
			if doc.deprecated {
				score *= deprecatedShare
			}
			if asked.reads && doc.writes || asked.writes && doc.reads {
				score *= wrongEffectShare
			}
			if !isNamed[i] && slices.Contains(isNamed, true) {
				score *= otherServiceShare
			}
			if strings.EqualFold(doc.name, ownName) {
				score += exactNameBonus
			}
			if query != "" && strings.EqualFold(group.Owner, query) {
				score += exactOwnerBonus
			}
			r.scores[position], r.reads[position] = score, doc.reads
			position++
		}
	}
}
