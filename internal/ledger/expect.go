package ledger

import (
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/quickmap"
)

// Memory that is not in the processor's cache takes about 100 ns to read, but dozens of such reads
// overlap if none depends on another. So what is about to be needed is read once ahead, in a tight loop.

// lookahead is the working state of expect.
type lookahead struct {
	words  []*uint32
	probes []probe
	// sum takes what is read, so that the compiler keeps the reads.
	sum uint32
}

type probe struct {
	in   *index
	hash uint64
}

func (a *lookahead) want(word *uint32) {
	if word != nil {
		a.words = append(a.words, word)
	}
}

// wantSlots takes the slots that most searches for a hash stay within.
func (a *lookahead) wantSlots(x *index, hash uint64) {
	if home := x.home(hash); x.live != 0 {
		a.words = append(a.words, &x.slots[home], &x.slots[min(home+8, len(x.slots)-1)])
	}
}

func (a *lookahead) fetch() {
	sum := a.sum
	for _, word := range a.words {
		sum += *word
	}
	a.sum, a.words = sum, a.words[:0]
}

// expect readies the ledger for the observations that Apply gets next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation) {
	a := &l.ahead
	a.probes = a.probes[:0]
	for i := range block {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		if b == nil || b.scope == nil {
			continue
		}
		p := probe{in: &l.byID}
		switch {
		case !o.ID.IsZero():
			p.hash = l.hashID(&o.ID, b.scope.id)
		case o.Kind != evidence.Accepted:
			creation := o.Link
			if creation.IsZero() {
				creation = o.ParentContext()
			}
			p = probe{&l.byContext, l.hashContext(&creation)}
		}
		a.wantSlots(p.in, p.hash)
		if o.Kind == evidence.Accepted {
			a.wantSlots(&l.byContext, l.hashContext(creationOfSend(o)))
			a.want(l.sends.firstWord(o.Parent))
			a.want(l.deliveries.firstWord(o.Parent))
			continue
		}
		a.probes = append(a.probes, p)
		if o.Kind != evidence.Settled {
			a.want(l.deliveries.firstWord(o.Self.Span))
			a.want(l.deliveries.firstWord(o.Parent))
		}
	}
	a.fetch()
	for _, p := range a.probes {
		for r := range p.in.candidates(p.hash) {
			e := l.entries.at(r)
			a.want((*uint32)(&e.next))
			a.want((*uint32)(&e.name.scope))
			break
		}
	}
	a.fetch()
}
