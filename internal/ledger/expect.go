package ledger

import (
	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/quickmap"
)

// Memory that is not in the processor's cache takes about 100 ns to read, but dozens of such reads
// overlap if none waits for another. So what is about to be needed is read once ahead, and the values
// go into a sum that only keeps the compiler from dropping the reads.

// BlockLength is how many observations ApplyAll should get at once.
const BlockLength = 64

// probe is a search that an observation will make.
type probe struct {
	in   *index
	hash uint64
}

// expect readies the ledger for the observations that Apply gets next. It changes no result.
func (l *Ledger) expect(block []evidence.Observation) {
	var sends [2 * BlockLength]probe
	var deliveries [BlockLength]probe
	sent, delivered := sends[:0], deliveries[:0]
	for i := range block {
		o := &block[i]
		b := l.bindings.Get(quickmap.Address(o.Source))
		named := b != nil && b.scope != nil && !o.ID.IsZero()
		switch {
		case o.Kind == evidence.Accepted:
			if sent = append(sent, probe{&l.byContext, l.hashContext(creationOfSend(o))}); named {
				sent = append(sent, probe{&l.byID, l.hashID(&o.ID, b.scope.id)})
			}
		case named:
			delivered = append(delivered, probe{&l.byID, l.hashID(&o.ID, b.scope.id)})
		case !o.Link.IsZero():
			delivered = append(delivered, probe{&l.byContext, l.hashContext(&o.Link)})
		default:
			delivered = append(delivered, probe{&l.byContext, l.hash((*[16]byte)(&o.Self.Trace), spanWord(o.Parent))})
		}
	}
	sum := l.readAhead
	for _, p := range sent {
		sum += p.in.touch(p.hash)
	}
	for _, p := range delivered {
		sum += p.in.touch(p.hash)
	}
	for i := range block {
		if o := &block[i]; o.Kind == evidence.Accepted {
			sum += l.deliveries.touch(o.Parent) + l.sends.touch(o.Parent)
		} else if o.Kind != evidence.Settled {
			sum += l.deliveries.touch(o.Parent) + l.deliveries.touch(o.Self.Span)
		}
	}
	found := make([]ref, 0, BlockLength)
	for _, p := range delivered {
		for r := range p.in.candidates(p.hash) {
			found = append(found, r)
			break
		}
	}
	l.readAhead = sum + l.fetchEntries(found)
}

// fetchEntries reads entries and their progress ahead. It is safe beside other readers.
func (l *Ledger) fetchEntries(refs []ref) (sum uint32) {
	for _, r := range refs {
		e := l.entries.at(r)
		sum += uint32(e.creation.Trace[0]) + uint32(e.flags)
	}
	for _, r := range refs {
		p, _ := l.peek(l.entries.at(r))
		sum += uint32(p.phase)
	}
	return sum
}

// expectRelease reads ahead what freeing these entries will need.
func (l *Ledger) expectRelease(refs []ref) {
	sum := l.readAhead + l.fetchEntries(refs)
	probes := make([]probe, 0, 2*BlockLength)
	for _, r := range refs {
		e := l.entries.at(r)
		probes = append(probes, probe{&l.byID, l.hashName(&e.name)}, probe{&l.byContext, l.hashContext(&e.creation)})
	}
	for _, p := range probes {
		sum += p.in.touch(p.hash)
	}
	l.readAhead = sum
}
