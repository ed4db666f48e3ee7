package profile

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/workledger/workledger/internal/evidence"
)

// maxSourceBytes bounds a reader's sources under churning names; when it is reached, they start again.
const maxSourceBytes = 4 << 20

// sourceTable gives equal sources one pointer. The raw names that a binding reads are a path in a tree,
// so that they are cleaned only once.
type sourceTable struct {
	byValue map[evidence.Source]*evidence.Source
	bytes   int
}

type branch struct {
	spelling
	// source is set at the end of a path.
	source *evidence.Source
	// only is set while there is one child, which then needs no search.
	only *branch
	// children use open addressing. Their number of cells is a power of two, and count are in use.
	children []*branch
	count    int
	parent   *branch
}

func (t *sourceTable) reset() { *t = sourceTable{byValue: map[evidence.Source]*evidence.Source{}} }

// HeldBytes returns roughly what the reader keeps between calls.
func (r *Reader) HeldBytes() int { return r.sources.bytes }

// follow goes down by the names that some fields have, while each is plain text and lies in the first cell
// that it tries, and returns how many it has done. It makes no call, so the compiler saves no registers.
func (b *branch) follow(fields []boundField) (reached *branch, done int) {
	for ; done < len(fields); done++ {
		name := *fields[done].plain
		if name == "" {
			break
		}
		head, tail := ends(name)
		next := b.only
		if next == nil {
			home := b.home(name, head, tail)
			if home >= uint64(len(b.children)) || b.children[home] == nil {
				break
			}
			next = b.children[home]
		}
		if len(next.text) != len(name) || next.head != head || next.tail != tail || len(name) > wholeByEnds && next.unlike(name, head, tail) != 0 {
			break
		}
		b = next
	}
	return b, done
}

// deadEnd is where a name that is too long leads. It is never written.
var deadEnd branch

// findSource goes on from a branch that so many of a binding's names led to. It returns nil if one is too long.
func (r *Reader) findSource(b *binding, at *branch, done int) *evidence.Source {
	if at == &deadEnd {
		return nil
	}
	leaf := r.descend(at, b.names[done:])
	if leaf == nil {
		return nil
	}
	if leaf.source == nil {
		leaf.source = r.addSource(b, leaf)
	}
	return leaf.source
}

// descend follows the names that some fields have, and returns nil if one is too long.
func (r *Reader) descend(at *branch, fields []boundField) *branch {
	for at != nil && len(fields) > 0 {
		if at = r.child(at, fields[0].places); at != nil {
			var done int
			at, done = at.follow(fields[1:])
			fields = fields[1+done:]
		}
	}
	return at
}

// home returns a name's first cell. Its hash need not be strong, since a search gives up after maxProbes.
func (b *branch) home(name string, head, tail uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for n := len(name) - 16; n > 0; n -= 8 {
		head = head*odd + word(name, n)
	}
	return (head*odd + tail) * odd >> 32 * uint64(len(b.children)) >> 32
}

// nameIn returns text that the next call may write over.
func (r *Reader) nameIn(places []place) (name string, fits bool) {
	v := r.first(places)
	if !v.isNumber {
		return v.text, len(v.text) <= r.set.maxIDBytes
	}
	digits := strconv.AppendInt(r.digits[:0], v.number, 10)
	return unsafe.String(&digits[0], len(digits)), true
}

// child finds or adds the branch for the name in some places, and returns nil if that is too long.
func (r *Reader) child(parent *branch, places []place) *branch {
	text, fits := r.nameIn(places)
	if !fits {
		return nil
	}
	name := spell(text)
	if parent.count > 0 {
		if cell, found := parent.cell(&name); found {
			return *cell
		}
	}
	t := &r.sources
	if t.bytes > maxSourceBytes {
		t.reset()
		r.forgetPlans()
	}
	child := &branch{spelling: spell(strings.Clone(name.text)), parent: parent}
	cells := len(parent.children)
	parent.add(child)
	t.bytes += len(name.text) + 128 + 8*(len(parent.children)-cells)
	return child
}

// maxProbes makes names that were chosen to collide take turns in one cell.
const maxProbes = 8

// cell returns the one that has a name, or that it would take.
func (b *branch) cell(name *spelling) (cell **branch, found bool) {
	home := int(b.home(name.text, name.head, name.tail))
	for i := range maxProbes {
		cell = &b.children[(home+i)&(len(b.children)-1)]
		if c := *cell; c == nil || len(c.text) == len(name.text) && c.unlike(name.text, name.head, name.tail) == 0 {
			return cell, c != nil
		}
	}
	return cell, false
}

func (b *branch) add(child *branch) {
	unplaced := []*branch{child}
	// Few names are cheap to keep so sparse that nearly all lie in the first cell that follow tries.
	if least := min(32*b.count, 8*b.count+1024); len(b.children) <= least {
		unplaced, b.children = append(unplaced, b.children...), make([]*branch, 1<<bits.Len(uint(least)))
	}
	for _, c := range unplaced {
		if c != nil {
			cell, _ := b.cell(&c.spelling)
			*cell = c
		}
	}
	if b.only, b.count = nil, b.count+1; b.count == 1 {
		b.only = child
	}
}

func (r *Reader) addSource(b *binding, leaf *branch) *evidence.Source {
	t := &r.sources
	t.bytes += 384
	source := r.newSource(b, leaf)
	if t.byValue[*source] == nil {
		t.byValue[*source] = source
	}
	return t.byValue[*source]
}

func (r *Reader) newSource(b *binding, at *branch) *evidence.Source {
	var names [fieldWorkID]string
	for _, name := range slices.Backward(slices.Concat(b.shared, b.names)) {
		names[name.field], at = validText(at.text), at.parent
	}
	s := &evidence.Source{
		System: cmp.Or(b.system, names[fieldSystem], defaultSystem), Namespace: names[fieldNamespace],
		Destination: names[fieldDestination], Queue: names[fieldQueue], Group: names[fieldGroup], Class: names[fieldClass],
		Key: names[fieldKey], Partition: names[fieldPartition], Worker: names[fieldWorker], Traits: b.profile.Traits,
	}
	s.System = cmp.Or(r.set.spellings[s.System], s.System)
	s.Traits &^= evidence.NamesAlike | evidence.GroupIsService
	if r.set.namesAlike[s.System] {
		s.Traits |= evidence.NamesAlike
	}
	if s.Queue == s.Destination {
		s.Queue = ""
	}
	if sender := names[fieldSender]; sender != "" {
		s.Key += " from " + sender
	}
	if s.Partition == "-1" {
		s.Partition = ""
	}
	if s.Group == "" && names[fieldService] != "" {
		s.Group = names[fieldService]
		s.Traits |= evidence.GroupIsService
	}
	return s
}

func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
