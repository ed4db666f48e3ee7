package profile

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/quickmap"
)

// maxSourceBytes bounds a reader's sources under churning names; when it is reached, they start again.
const maxSourceBytes = 4 << 20

// sourceTable gives equal sources one pointer. The raw names that a binding reads are a path in a tree,
// so that they are cleaned only once.
type sourceTable struct {
	// branches is keyed by a hash of the parent and the name.
	branches quickmap.Map[branch]
	byValue  map[evidence.Source]*evidence.Source
	bytes    int
}

type branch struct {
	spelling
	parent *branch
	// only is its child while it has just one, which then needs no search.
	only        *branch
	hasChildren bool
	// source is set at the end of a path.
	source *evidence.Source
}

func (t *sourceTable) reset() { *t = sourceTable{byValue: map[evidence.Source]*evidence.Source{}} }

// HeldBytes returns roughly what the reader keeps between calls.
func (r *Reader) HeldBytes() int { return r.sources.bytes }

// descend follows the names that some fields have, and returns nil if one is too long, or was.
func (r *Reader) descend(at *branch, fields []boundField) *branch {
	if at == nil {
		return nil
	}
	for i := range fields {
		var head, tail uint64
		name := fields[i].plain.Str()
		if name == "" || len(name) > r.set.maxIDBytes {
			var fits bool
			if name, fits = r.nameIn(fields[i].places); !fits {
				return nil
			}
		}
		if name != "" {
			head, tail = ends(name)
		}
		next := at.only
		if next == nil || next.unlike(name, head, tail) != 0 {
			next = r.child(at, name, head, tail)
		}
		at = next
	}
	return at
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

func (r *Reader) child(parent *branch, name string, head, tail uint64) *branch {
	// The hash need not be strong: names that collide only take turns in one cell.
	mix := func(hash, word uint64) uint64 { return bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 29) ^ word }
	hash := mix(mix(quickmap.Address(parent)+uint64(len(name)), head), tail)
	for i := 8; i < len(name)-8; i += 8 {
		hash = mix(hash, word(name, i))
	}
	if child := r.sources.branches.Get(hash); child != nil && child.parent == parent && child.unlike(name, head, tail) == 0 {
		return child
	}
	return r.addChild(parent, name, hash)
}

func (r *Reader) addChild(parent *branch, name string, hash uint64) *branch {
	t := &r.sources
	if t.bytes > maxSourceBytes {
		t.reset()
		r.forgetPlans()
	}
	child := &branch{spelling: spell(strings.Clone(name)), parent: parent}
	if parent.only = nil; !parent.hasChildren {
		parent.only, parent.hasChildren = child, true
	}
	t.branches.Put(hash, child)
	t.bytes += len(name) + 192
	return child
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
