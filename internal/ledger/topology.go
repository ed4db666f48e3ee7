package ledger

import (
	"slices"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/policy"
	"github.com/workledger/workledger/internal/verdict"
)

type scopeKey struct{ system, namespace, destination string }

// scope is one name within which ids are unique.
type scope struct {
	// id is never used again, since names may outlive their scope.
	id  ref
	key scopeKey
	// lanes go to this name, and consumers read under it.
	lanes     []*lane
	consumers []*consumer
	depths    []*depth
}

// consumer is one group reading one queue, with all that is not particular to a class of work. Here and in
// its parts, the fields that every observation uses come first: they then take few cache lines, among them
// the one that a check for nil reads.
type consumer struct {
	// seen is set by any sign of a worker or a declaration, and takes by the first work that is its own.
	seen, takes bool
	// groupIsService says that the broker knows the group under another name.
	groupIsService bool
	lastActive     evidence.Time
	// forgottenThrough is the latest change of any forgotten entry.
	forgottenThrough evidence.Time
	crew             crew
	coverage         coverage
	gaps             gaps
	snapshots        snapshots

	group  string
	scope  *scope
	policy *policy.Policy
	queues []*queue
	// feeders are the other scopes whose work arrives here.
	feeders    []*scope
	partitions map[string]*partition
	offsetGaps []offsetGap
}

// queue is a consumer's work of one class: the unit that gets verdicts.
type queue struct {
	consumer *consumer
	policy   *policy.Policy
	// own is set once snapshots name this class.
	own *snapshots
	// holds says which endings the policy does not count as terminal.
	holds    [NumEndings]bool
	explicit bool

	accepted, adopted int64
	settled           [NumEndings]int64
	spots             [numSpots]int64
	// crew counts only once heartbeats name this class.
	crew           crew
	startDelay     Histogram
	excused        [len(verdict.Gaps)]int64
	findings, open verdict.Tally
	key            QueueKey
	routes         []*route
}

// binding is a source resolved to the ledger's own objects. Each side resolves its part when it needs it.
type binding struct {
	scope *scope
	// isForwarded and hasClass spare reading the source.
	ignored, isForwarded, hasClass bool

	consumer *consumer
	lane     *lane
	// route is where the lane's new work goes while the lane is at laneVersion.
	route       *route
	laneVersion int

	source    *evidence.Source
	partition string
}

// maxBindings bounds the cache under churning sources; when reached, it starts again.
const maxBindings = 1 << 15

func (l *Ledger) bind(s *evidence.Source) *binding {
	if b := l.bindings.Get(s); b != nil {
		return *b
	}
	if l.bindings.Len() >= min(maxBindings, int(l.settings.MaxBytes>>13)) {
		l.forgetBindings()
	}
	b := &binding{
		source: s, ignored: l.settings.Policies.For(s.System, s.QueueName(), s.Group, s.Class).Ignore,
		isForwarded: s.Route != "" && !l.settings.Offline, hasClass: s.Class != "",
	}
	if s.Traits.Has(evidence.Log) {
		b.partition = s.Partition
	}
	l.bindings.Put(s, b)
	return b
}

func (l *Ledger) forgetBindings() {
	l.bindings.Clear()
	for i := range l.expected {
		l.expected[i].binding = nil
	}
}

// scopeFor returns a scope, or nil when there is no room for a new one.
func (l *Ledger) scopeFor(key scopeKey) *scope {
	if s := l.scopes[key]; s != nil {
		return s
	}
	if len(l.scopes) >= 4*l.settings.MaxQueues+16 || !l.hasRoomForStructure() {
		l.turnAwayQueue()
		return nil
	}
	return l.newScope(key)
}

func (l *Ledger) newScope(key scopeKey) *scope {
	l.lastScope++
	s := &scope{id: l.lastScope, key: key}
	l.scopes[key] = s
	l.structureBytes += scopeBytes(key)
	return s
}

// queueFor returns a queue, or nil when there is no room for a new one.
func (l *Ledger) queueFor(key QueueKey) *queue {
	if q := l.queues[key]; q != nil {
		return q
	}
	s := l.scopeFor(scopeKey{key.System, key.Namespace, key.Queue})
	if s == nil {
		return nil
	}
	if !l.hasRoomForQueue(s, key) {
		l.turnAwayQueue()
		return nil
	}
	i := slices.IndexFunc(s.consumers, func(c *consumer) bool { return c.group == key.Group })
	if i >= 0 {
		return l.newQueue(s.consumers[i], key.Class)
	}
	c := l.newConsumer(s, key.Group)
	c.lastActive, c.coverage.from = l.now, l.evidenceAt
	c.gaps.blinds = slices.Clone(l.blinds)
	if l.overflowAt != 0 {
		// This may be a queue whose deliveries were turned away while its sends were not.
		c.gaps.blinds = withBlind(c.gaps.blinds, blind{l.overflowAt, l.overflowAt, gapIndex(verdict.Capacity), true})
	}
	return l.newQueue(c, key.Class)
}

func (l *Ledger) newConsumer(s *scope, group string) *consumer {
	c := &consumer{scope: s, group: group, policy: l.settings.Policies.For(s.key.system, s.key.destination, group, "")}
	s.consumers = append(s.consumers, c)
	l.consumers = append(l.consumers, c)
	return c
}

func (l *Ledger) newQueue(c *consumer, class string) *queue {
	key := QueueKey{c.scope.key.system, c.scope.key.namespace, c.scope.key.destination, c.group, class}
	q := &queue{key: key, consumer: c}
	q.policy = l.settings.Policies.For(key.System, key.Queue, key.Group, key.Class)
	q.explicit = q.policy.Eligibility == policy.EligibilityExplicit
	for ending := range EndDelivered {
		q.holds[ending] = !slices.Contains(q.policy.Terminal, ending.String())
	}
	c.queues = append(c.queues, q)
	l.queues[key] = q
	l.structureBytes += queueBytes(key)
	return q
}

func (l *Ledger) bindScope(b *binding) bool {
	s := b.source
	b.scope = l.scopeFor(scopeKey{s.System, s.Namespace, s.Destination})
	return b.scope != nil
}

// consumerOf returns the consumer that a consumer-side observation is about, or nil at a limit.
func (l *Ledger) consumerOf(b *binding) *consumer {
	if s := b.source; b.consumer == nil {
		q := l.queueFor(QueueKey{s.System, s.Namespace, s.QueueName(), s.Group, s.Class})
		if q == nil {
			return nil
		}
		b.consumer, q.consumer.groupIsService = q.consumer, s.Traits.Has(evidence.GroupIsService)
	}
	c := b.consumer
	c.lastActive = l.now
	if c.group != "" || c.takes || len(c.scope.consumers) != 2 {
		return c
	}
	// Evidence that leaves the group out is about the only group there is.
	for _, other := range c.scope.consumers {
		if other.takes {
			return other
		}
	}
	return c
}

func (c *consumer) addFeeder(s *scope) {
	if s != c.scope && len(c.feeders) < maxFeeders && !slices.Contains(c.feeders, s) {
		c.feeders = append(c.feeders, s)
	}
}

func (c *consumer) queueKey(class string) QueueKey {
	key := c.scope.key
	return QueueKey{key.system, key.namespace, key.destination, c.group, class}
}
