package ledger

import (
	"iter"
	"math"
	"slices"
	"sort"

	"github.com/workledger/workledger/internal/evidence"
)

// stamp is an entry's position in a timeline.
type stamp struct {
	at evidence.Time
	r  ref
}

func (s stamp) before(other stamp) bool { return s.at < other.at || s.at == other.at && s.r < other.r }

// keyFunc gives the time by which a timeline orders an entry. It must not change while the entry is in.
type keyFunc func(ref) evidence.Time

// timeline is a set of entries in order of time, at four bytes each. Adding at the late end and
// removing at the early end, which is what a queue does, take constant time.
type timeline struct {
	runs []run
	size int
}

// run is a sorted part of a timeline. ceiling is at or after its last entry, and before the next run's first.
type run struct {
	refs    []ref
	ceiling stamp
}

const runLength = 256

func (t *timeline) runFor(s stamp) int {
	if !t.runs[0].ceiling.before(s) {
		return 0
	}
	return sort.Search(len(t.runs), func(i int) bool { return !t.runs[i].ceiling.before(s) })
}

func (r *run) search(s stamp, key keyFunc) int {
	return sort.Search(len(r.refs), func(i int) bool { return !stamp{key(r.refs[i]), r.refs[i]}.before(s) })
}

// searchBack is search for a place that is likely to be near the end.
func (r *run) searchBack(s stamp, key keyFunc) int {
	end := len(r.refs)
	for step := 1; step <= end; end, step = end-step, 2*step {
		if other := r.refs[end-step]; (stamp{key(other), other}).before(s) {
			near := run{refs: r.refs[end-step+1 : end]}
			return end - step + 1 + near.search(s, key)
		}
	}
	near := run{refs: r.refs[:end]}
	return near.search(s, key)
}

func (t *timeline) add(s stamp, key keyFunc) {
	t.size++
	if len(t.runs) == 0 {
		t.runs = append(t.runs, run{[]ref{s.r}, s})
		return
	}
	switch tail := &t.runs[len(t.runs)-1]; {
	case !tail.ceiling.before(s):
		t.insert(s, key)
	case len(tail.refs) < runLength:
		tail.ceiling = s
		tail.refs = append(tail.refs, s.r)
	default:
		t.runs = append(t.runs, run{append(make([]ref, 0, runLength), s.r), s})
	}
}

// insert adds an entry that is not the latest.
func (t *timeline) insert(s stamp, key keyFunc) {
	last := len(t.runs) - 1
	i := last
	if last > 0 && !t.runs[last-1].ceiling.before(s) {
		i = t.runFor(s)
	}
	into := &t.runs[i]
	into.refs = slices.Insert(into.refs, into.searchBack(s, key), s.r)
	if len(into.refs) >= 2*runLength {
		edge := into.refs[runLength-1]
		early := run{slices.Clone(into.refs[:runLength]), stamp{key(edge), edge}}
		into.refs = slices.Clone(into.refs[runLength:])
		t.runs = slices.Insert(t.runs, i, early)
	}
}

func (t *timeline) remove(s stamp) {
	t.size--
	i := t.runFor(s)
	from := &t.runs[i]
	from.refs = without(from.refs, slices.Index(from.refs, s.r))
	if len(from.refs) == 0 {
		from.refs = nil
		t.runs = without(t.runs, i)
	}
}

// without deletes one element by moving the shorter side.
func without[T any](list []T, i int) []T {
	if i < len(list)/2 {
		copy(list[1:], list[:i])
		return list[1:]
	}
	return slices.Delete(list, i, i+1)
}

// first returns the earliest entry, or zero.
func (t *timeline) first() ref {
	if t.size == 0 {
		return 0
	}
	return t.runs[0].refs[0]
}

// nth returns the entry that has n before it.
func (t *timeline) nth(n int) ref {
	for i := range t.runs {
		if refs := t.runs[i].refs; n < len(refs) {
			return refs[n]
		}
		n -= len(t.runs[i].refs)
	}
	return 0
}

// rank returns how many entries are timed at or before at.
func (t *timeline) rank(at evidence.Time, key keyFunc) int {
	bound, n := stamp{at: at + 1}, 0
	for i := range t.runs {
		if !t.runs[i].ceiling.before(bound) {
			return n + t.runs[i].search(bound, key)
		}
		n += len(t.runs[i].refs)
	}
	return n
}

// from yields the entries timed at or after at, in order. The timeline must not change meanwhile.
func (t *timeline) from(at evidence.Time, key keyFunc) iter.Seq[ref] {
	return func(yield func(ref) bool) {
		if t.size == 0 {
			return
		}
		first := t.runFor(stamp{at: at})
		for i := first; i < len(t.runs); i++ {
			refs := t.runs[i].refs
			if i == first {
				refs = refs[t.runs[i].search(stamp{at: at}, key):]
			}
			for _, r := range refs {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// appendUpTo adds the entries timed at or before at, and needs the times of only a few.
func (t *timeline) appendUpTo(list []ref, at evidence.Time, key keyFunc) []ref {
	bound := stamp{at, math.MaxUint32}
	for i := range t.runs {
		r := &t.runs[i]
		if !r.ceiling.before(bound) {
			return append(list, r.refs[:r.search(bound, key)]...)
		}
		list = append(list, r.refs...)
	}
	return list
}

func (t *timeline) appendTo(list []ref) []ref {
	for i := range t.runs {
		list = append(list, t.runs[i].refs...)
	}
	return list
}
