// Package ledger keeps the account of work by identity. It is a deterministic state machine:
// observations and cut times go in, findings and verdicts come out. It reads no clock and does no I/O.
//
// A cut is Begin, Apply for the observations in order of time, and Finish. Apply only records facts
// and takes the entries that it changes out of their timelines; Finish files those that are not yet back,
// and fires the deadlines that have passed. So a cut costs what changed, not what is open.
package ledger

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/quickmap"
)

// Settings is what a ledger is built with.
type Settings struct {
	Policies              *policy.Set
	CutInterval, Lateness time.Duration
	MaxBytes              int64
	MaxQueues             int
	// Complete says that the evidence is the queues' whole history.
	Complete bool
	// Offline is for recorded evidence: idle queues stay in the report, and no route moves away.
	Offline bool
	// Follow is an id or trace id whose items Lookup finds even after they are forgotten.
	Follow string
}

// Stats counts what the ledger holds and what it could not take.
type Stats struct {
	Items, Bytes int64
	// Refused counts observations turned away at a limit, and TooOld those older than forgotten work.
	Refused, TooOld int64
}

// Ledger is the state. Its reading methods may run together, and nothing else may.
type Ledger struct {
	settings   Settings
	backlogAge time.Duration
	// No queue takes a send of up to briefSend to be slow.
	briefSend time.Duration
	// now is the cut being made, previous the one before, and evidenceAt the observation being applied.
	now, previous, evidenceAt evidence.Time
	// final says that no more evidence will come, so nothing waits for any.
	final, applying, judging bool
	// behind says that the input as a whole is an old backlog at this cut.
	behind bool

	entries                  slab[entry]
	progress                 slab[progress]
	terms                    slab[terms]
	aliases                  slab[alias]
	texts                    slab[string]
	seed                     maphash.Seed
	salt                     [4]uint64
	readAhead                uint32
	byID, byContext, byAlias index
	batches                  map[evidence.Context]*batch
	// By span id: the entry that it delivered, the outcome that its child settled, the scope that its
	// child sent to, and the entry that its nameless child opened.
	deliveries, settlements, sends, strays recent
	keyOf, blockedAtOf, wakeAtOf           keyFunc

	bindings  quickmap.Map[evidence.Source, *binding]
	scopes    map[scopeKey]*scope
	lastScope ref
	lanes     map[laneKey]*lane
	queues    map[QueueKey]*queue
	consumers []*consumer
	forwarded map[string]*forwardedRoute
	// routes are by id, which is never zero.
	routes     []*route
	freeRoutes []ref

	// The work lists of one cut, and how many observations it has had.
	applied                                          int
	unfiled, justEnded, undecided, suspects, scratch []ref
	staleLanes                                       []*lane
	events                                           Events
	writeOffs                                        map[writeOffKey]int

	findings   map[findingKey]*Finding
	findingIDs map[string]struct{}
	closed     []Finding
	followed   []Item
	follow     query

	blinds []blind
	// Nothing is accused of silence before heldUntil. unsavedAt is when state last could not be stored.
	heldUntil, unsavedAt evidence.Time
	loss                 loss
	lossyConsumers       int

	limits
	stats Stats

	// expected is for the block being applied, and latest is the message that a consumer last named.
	expected [BlockLength]expectation
	latest   ref
}

// New returns an empty ledger.
func New(settings Settings) *Ledger {
	l := &Ledger{
		settings:   settings,
		backlogAge: settings.backlogAge(),
		briefSend:  slowSend,
		batches:    map[evidence.Context]*batch{},
		scopes:     map[scopeKey]*scope{},
		lanes:      map[laneKey]*lane{},
		queues:     map[QueueKey]*queue{},
		forwarded:  map[string]*forwardedRoute{},
		findings:   map[findingKey]*Finding{},
		findingIDs: map[string]struct{}{},
		routes:     []*route{nil},
		writeOffs:  map[writeOffKey]int{},
		follow:     parseQuery(settings.Follow),
	}
	for _, cache := range l.caches() {
		cache.size = uint32(min(max(settings.MaxBytes>>14, 64), 1<<14))
	}
	l.setUpLimits()
	l.setUpIndexes()
	l.setUpKeys()
	return l
}

func (l *Ledger) caches() [4]*recent {
	return [...]*recent{&l.settlements, &l.sends, &l.deliveries, &l.strays}
}

// Now returns the time of the latest cut, or zero before the first.
func (l *Ledger) Now() evidence.Time { return l.now }

// Begin starts a cut. Cuts never move back.
func (l *Ledger) Begin(at evidence.Time) {
	l.previous, l.now = l.now, max(at, l.now)
	l.applying, l.final, l.behind = true, false, false
	l.full, l.evictionTried, l.applied = false, false, 0
}

// Apply takes from one to BlockLength observations, in order of time and none after the cut.
func (l *Ledger) Apply(block []evidence.Observation) {
	l.applied += len(block)
	l.expect(block)
	for i := range min(len(block), BlockLength) {
		o, x := &block[i], &l.expected[i]
		l.evidenceAt = o.Began()
		if (x.binding == nil || l.isCrowded()) && !l.prepare(o, x) {
			continue
		}
		if o.Kind == evidence.Accepted {
			l.accept(o, x)
		} else {
			l.handle(o, x)
		}
	}
	// Where clocks are coarse, many spans of work that has ended may follow within the same instant.
	if n := len(l.justEnded) - endedLag; n >= endedLag && l.lastChange(l.entries.at(l.justEnded[n])) < block[len(block)-1].At {
		l.fileEnded(n)
	}
}

// prepare makes room for an observation and binds it, and reports whether it is left to accept or handle.
func (l *Ledger) prepare(o *evidence.Observation, x *expectation) bool {
	if l.isCrowded() && o.Kind != evidence.Keepalive {
		l.makeRoom()
	}
	if x.binding = l.dispatch(o); x.binding == nil {
		return false
	}
	x.hashes = l.hashesOf(&o.ID, x.binding.scope, *creationOfSend(o))
	return true
}

// dispatch returns the binding of an observation that is about a message and can be taken. It applies any other itself.
func (l *Ledger) dispatch(o *evidence.Observation) *binding {
	if o.Kind == evidence.Keepalive {
		l.noteKeepalive(o)
		return nil
	}
	switch b := l.bind(o.Source); {
	case b.ignored:
	case o.Kind == evidence.Depth:
		l.noteDepth(o)
	case b.scope == nil && !l.bindScope(b):
	case isAboutMessage(o):
		return b
	case o.Kind == evidence.SnapshotPage:
		l.addPage(o, b)
	default:
		if c := l.consumerOf(b); c != nil {
			l.noteEvidence(c, o, b)
			l.noteWorker(c, o, b)
		}
	}
	return nil
}

func isAboutMessage(o *evidence.Observation) bool { return o.Kind <= evidence.Processed }

// Finish ends the cut and returns what changed. final says that no more evidence will come.
func (l *Ledger) Finish(final bool) Events {
	l.applying, l.final = false, final
	l.reviewGaps()
	l.fileEnded(len(l.justEnded))
	l.flush()
	for _, ln := range l.staleLanes {
		l.rebalance(ln)
		l.flush()
	}
	l.staleLanes = l.staleLanes[:0]
	for _, c := range l.consumers {
		l.reconcile(c)
		l.followOffsetGaps(c)
	}
	l.eachRoute(l.fireDeadlines)
	l.eachRoute(l.overtake)
	l.eachRoute(l.mature)
	l.decide()
	l.judge()
	l.eachRoute(l.forgetEnded)
	l.tidySlabs()
	l.sweep()
	return l.takeEvents()
}

func (l *Ledger) eachRoute(visit func(*route)) {
	for _, c := range l.consumers {
		for _, q := range c.queues {
			for _, in := range q.routes {
				visit(in)
			}
		}
	}
}

func (l *Ledger) takeEvents() Events {
	events := l.events
	l.events = Events{}
	clear(l.writeOffs)
	events.At = l.now
	events.Findings = inOrder(events.Findings)
	// A burst's work lists are not kept.
	for _, list := range []*[]ref{&l.unfiled, &l.justEnded, &l.undecided, &l.suspects, &l.scratch} {
		if cap(*list) > 1<<12+2*l.applied {
			*list = nil
		}
	}
	return events
}

// inOrder sorts by queue and time, and keeps the changes of one finding in turn. It sorts places, since
// findings are too large to move about.
func inOrder(findings []Finding) (sorted []Finding) {
	places := map[QueueKey][]int{}
	for i := range findings {
		places[findings[i].Queue] = append(places[findings[i].Queue], i)
	}
	sorted = slices.Grow(sorted, len(findings))
	for _, queue := range slices.SortedFunc(maps.Keys(places), QueueKey.compare) {
		slices.SortFunc(places[queue], func(i, j int) int {
			a, b := &findings[i], &findings[j]
			if a.EvidenceAt != b.EvidenceAt {
				return cmp.Compare(a.EvidenceAt, b.EvidenceAt)
			}
			return cmp.Or(strings.Compare(a.ID, b.ID), cmp.Compare(i, j))
		})
		for _, i := range places[queue] {
			sorted = append(sorted, findings[i])
		}
	}
	return sorted
}

// settling is how long evidence that was held up is given to arrive once it flows again.
func (l *Ledger) settling() time.Duration { return max(l.settings.Lateness, 2*l.settings.CutInterval) }

// straggle is how much later than its counterpart the other side's span of one message may end.
func (l *Ledger) straggle() time.Duration { return min(l.settings.Lateness, l.settings.CutInterval) }

func (k QueueKey) compare(other QueueKey) int {
	return cmp.Or(cmp.Compare(k.System, other.System), cmp.Compare(k.Namespace, other.Namespace),
		cmp.Compare(k.Queue, other.Queue), cmp.Compare(k.Group, other.Group), cmp.Compare(k.Class, other.Class))
}
