package profile

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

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
	name   value
	parent *branch
	// latest is the child that was last taken, and is the likeliest next one.
	latest *branch
	// source is set at the end of a path.
	source *evidence.Source
}

func (t *sourceTable) reset() { *t = sourceTable{byValue: map[evidence.Source]*evidence.Source{}} }

// HeldBytes returns roughly what the reader keeps between calls.
func (r *Reader) HeldBytes() int { return r.sources.bytes }

// source returns where the item was seen, or nil if a name is too long.
func (r *Reader) source(b *binding) *evidence.Source {
	at := &b.sources
	for i := range b.names {
		name := r.first(b.names[i].places)
		if at.latest == nil || at.latest.name != name {
			if len(name.text) > r.set.maxIDBytes {
				r.malformed = true
				return nil
			}
			if r.sources.bytes > maxSourceBytes {
				r.sources.reset()
				r.forgetPlans()
			}
			at.latest = r.sources.child(at, name)
		}
		at = at.latest
	}
	if at.source == nil {
		at.source = r.addSource(b, at)
	}
	return at.source
}

func (t *sourceTable) child(parent *branch, name value) *branch {
	// The hash need not be strong: names that collide only take turns in one cell.
	mix := func(hash, word uint64) uint64 { return bits.RotateLeft64(hash*0x9e3779b97f4a7c15, 29) ^ word }
	hash := mix(quickmap.Address(parent), uint64(name.number)+uint64(len(name.text)))
	for i := 0; i < len(name.text)-8; i += 8 {
		hash = mix(hash, word(name.text, i))
	}
	hash = mix(hash, tail(name.text))
	child := t.branches.Get(hash)
	if child == nil || child.parent != parent || child.name != name {
		name.text = strings.Clone(name.text)
		child = &branch{name: name, parent: parent}
		t.branches.Put(hash, child)
		t.bytes += len(name.text) + 192
	}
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
	for _, name := range slices.Backward(b.names) {
		names[name.field], at = validText(at.name.String()), at.parent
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
