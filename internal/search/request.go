package search

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

const (
	maxWords      = 32 // of a query; the rest are ignored
	synonymWeight = 0.7
)

// request is a query as it is searched for.
type request struct {
	// words holds, for each word, its own term and then those that may stand for it.
	words [][]sense
	// reads and writes say what its first words ask for, if they tell.
	reads, writes bool
}

type sense struct {
	term   string
	weight float32
}

func parse(query string) request {
	const longestQuery = 2000
	var asked request
	known := thesaurus()
	all := spoken(query[:min(len(query), longestQuery)])
	for i := 0; i < len(all) && len(asked.words) < maxWords; i++ {
		term, synonyms := stem(all[i]), known.synonyms[stem(all[i])]
		if i+1 < len(all) {
			if ofPhrase := known.synonyms[term+" "+stem(all[i+1])]; ofPhrase != nil {
				synonyms = slices.Concat(ofPhrase, synonyms)
			}
		}
		// Some words are verbs only at the start, as in "email the report".
		if i == 0 && len(all) > 1 && isFiller(all[1]) && known.synonyms["^"+term] != nil {
			synonyms, asked.writes = slices.Concat(known.synonyms["^"+term], synonyms), true
			asked.words = append(asked.words, []sense{{synonyms[0], 1}})
		}
		if !asked.reads && !asked.writes && len(asked.words) < 2 {
			asked.reads, asked.writes = known.reading[term], known.writing[term]
		}
		repeats := slices.ContainsFunc(asked.words, func(word []sense) bool { return word[0].term == term })
		if repeats || isFiller(all[i]) && synonyms == nil {
			continue
		}
		word := []sense{{term, 1}}
		for _, synonym := range synonyms {
			word = append(word, sense{synonym, synonymWeight})
		}
		asked.words = append(asked.words, word)
	}
	return asked
}

// spoken gives a query's words, with the usual word in place of an abbreviation or a value.
func spoken(query string) (all []string) {
	for field := range strings.FieldsSeq(query) {
		field = strings.Trim(field, `.,;:!?"'()`)
		switch at := strings.IndexByte(field, '@'); {
		case at > 0 && strings.Contains(field[at:], "."):
			field = "address"
		case len(field) > 1 && field[0] == '#' && field[1] > '9':
			field = "channel"
		}
		all = slices.AppendSeq(all, spelledWords(strings.TrimSuffix(strings.TrimSuffix(field, "'s"), "’s")))
	}
	return all
}

// spelledWords is words with each abbreviation written out. Queries and tools are both read so, or "db" would
// not find a connection of that name.
func spelledWords(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range words(text) {
			spelled := thesaurus().abbreviations[word]
			if spelled == nil && !yield(word) {
				return
			}
			for _, part := range spelled {
				if !yield(part) {
					return
				}
			}
		}
	}
}

//go:embed thesaurus.txt
var thesaurusText string

// vocabulary is thesaurus.txt, by stems.
type vocabulary struct {
	synonyms         map[string][]string
	abbreviations    map[string][]string
	reading, writing map[string]bool
}

var thesaurus = sync.OnceValue(func() *vocabulary {
	v := &vocabulary{map[string][]string{}, map[string][]string{}, map[string]bool{}, map[string]bool{}}
	for line := range strings.Lines(thesaurusText) {
		line, _, _ = strings.Cut(line, "#")
		if short, long, ok := strings.Cut(line, "="); ok {
			for word := range strings.FieldsSeq(short) {
				v.abbreviations[word] = strings.Fields(long)
			}
			continue
		}
		asked, found, oneWay := strings.Cut(line, ">")
		if !oneWay {
			found = asked
		}
		for word := range strings.FieldsSeq(asked) {
			v.add(word, strings.Fields(found))
		}
	}
	return v
})

func (v *vocabulary) add(asked string, found []string) {
	key := stem(asked)
	if first, second, isPhrase := strings.Cut(asked, "_"); isPhrase {
		key = stem(first) + " " + stem(second)
	}
	if verb, isFirst := strings.CutPrefix(asked, "^"); isFirst {
		key = "^" + stem(verb)
	}
	for _, word := range found {
		switch term := stem(word); {
		case word == "READ":
			v.reading[key] = true
		case word == "WRITE":
			v.writing[key] = true
		case term != key && !slices.Contains(v.synonyms[key], term):
			v.synonyms[key] = append(v.synonyms[key], term)
		}
	}
}

// isEveryday reports a word that says what is wanted more than from which service, even if a service has it
// as its name.
func isEveryday(term string) bool { return thesaurus().synonyms[term] != nil }
