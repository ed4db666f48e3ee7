package forward_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/forward"
)

var epoch = time.Date(2026, 7, 27, 0, 0, 0, 0, time.UTC)

func packAll(front *forward.Front, now time.Time, observations ...evidence.Observation) forward.Packed {
	return front.Pack(now, func(sink evidence.Sink) {
		for i := range observations {
			sink.Add(&observations[i])
		}
	})
}

type collected []evidence.Observation

func (c *collected) Add(o *evidence.Observation) {
	kept := *o
	if o.Details != nil {
		kept.Details = new(*o.Details)
	}
	*c = append(*c, kept)
}

// unpack reads records as a ledger does, and returns the observations by route.
func unpack(t *testing.T, packed forward.Packed) map[string]collected {
	t.Helper()
	routes := map[string]collected{}
	for _, request := range packed.Requests {
		for _, resource := range request.ResourceLogs().All() {
			attributes := resource.Resource().Attributes().AsRaw()
			require.Len(t, attributes, 1, "Kafka partitions by all of a resource's attributes")
			route := attributes["work_ledger.route"].(string)
			record := resource.ScopeLogs().At(0).LogRecords().At(0)
			require.Equal(t, "work_ledger.evidence", record.EventName())
			batch, err := evidence.ParseBatch(record.Body().Bytes().AsRaw())
			require.NoError(t, err)
			observations := routes[route]
			batch.Replay(&evidence.SourceCache{}, &observations)
			routes[route] = observations
		}
	}
	return routes
}

func sign(source evidence.Source) evidence.Observation {
	return evidence.Observation{Source: &source, Kind: evidence.Sign, At: 1}
}

func TestRoutes(t *testing.T) {
	front := forward.NewFront(forward.Routes{"nats": "destination", "bullmq": "system", "river": "namespace"})
	for want, source := range map[string]evidence.Source{
		"kafka/orders": {System: "kafka", Destination: "orders", Group: "billing", Partition: "3", Traits: evidence.NamesAlike},
		"rabbitmq":     {System: "rabbitmq", Destination: "work", Queue: "orders"},
		"nats/orders":  {System: "nats", Destination: "orders"},
		"bullmq":       {System: "bullmq", Destination: "orders", Traits: evidence.NamesAlike},
		"river/eu":     {System: "river", Namespace: "eu", Destination: "orders"},
	} {
		original := sign(source)
		routes := unpack(t, packAll(front, epoch, original))
		require.Contains(t, routes, want)
		assert.Empty(t, original.Source.Route, "the profile's source is shared, and must not change")
		source.Route = want
		assert.Equal(t, source, *routes[want][0].Source)
	}
}

func TestAnObservationArrivesWhole(t *testing.T) {
	sent := evidence.Observation{
		Source: &evidence.Source{System: "rabbitmq", Traits: evidence.HidesOutcome}, Kind: evidence.Processed, Outcome: evidence.Retry,
		At: 20, Start: 10, Flags: evidence.ProducerUnsampled | evidence.LinksDropped, Threshold: 7, Attempt: 2,
		ID: evidence.TextID("order-7", evidence.WorkID), Link: evidence.Context{Span: 1},
	}
	got := unpack(t, packAll(forward.NewFront(nil), epoch, sent))["rabbitmq"][0]
	got.Source = sent.Source
	assert.Equal(t, sent, got)
}

func TestAHugeBatchComesInPiecesThatBothTransportsAccept(t *testing.T) {
	source := &evidence.Source{System: "rabbitmq"}
	observations := make([]evidence.Observation, 20_000)
	for i := range observations {
		id := evidence.TextID(fmt.Sprint(strings.Repeat("x", 400), i), evidence.WorkID)
		observations[i] = evidence.Observation{Source: source, Kind: evidence.Accepted, At: 1, ID: id}
	}
	packed := packAll(forward.NewFront(nil), epoch, observations...)

	assert.Len(t, unpack(t, packed)["rabbitmq"], len(observations))
	sizer := new(plog.ProtoMarshaler)
	for _, request := range packed.Requests {
		assert.Less(t, sizer.LogsSize(request), 4<<20)
		for _, resource := range request.ResourceLogs().All() {
			assert.Less(t, sizer.ResourceLogsSize(resource), 1_000_000)
		}
	}
}

func TestKeepalivesLastADayPastARoutesEvidence(t *testing.T) {
	front := forward.NewFront(nil)
	assert.Empty(t, front.Keepalives(epoch, time.Second).Requests)
	packAll(front, epoch, sign(evidence.Source{System: "daily"}))
	packAll(front, epoch.Add(12*time.Hour), sign(evidence.Source{System: "later"}))

	now := epoch.Add(24 * time.Hour)
	routes := unpack(t, front.Keepalives(now, time.Second))
	assert.Len(t, routes, 2)
	assert.Equal(t, collected{{Source: &evidence.Source{Route: "daily"}, At: evidence.At(now), Kind: evidence.Keepalive, Details: &evidence.Details{Count: int64(time.Second)}}}, routes["daily"])

	routes = unpack(t, front.Keepalives(epoch.Add(26*time.Hour), time.Second))
	assert.Len(t, routes, 1, "a keepalive must not keep itself alive")
	assert.Contains(t, routes, "later")
}

func TestChurningRoutesAreAllForwardedAndNotAllRemembered(t *testing.T) {
	front := forward.NewFront(nil)
	packAll(front, epoch, sign(evidence.Source{System: "steady"}))
	var churn []evidence.Observation
	for i := range 30_000 {
		churn = append(churn, sign(evidence.Source{System: fmt.Sprint(i)}))
	}
	assert.Len(t, unpack(t, packAll(front, epoch, churn...)), 30_000)
	alive := unpack(t, front.Keepalives(epoch, time.Second))
	assert.Equal(t, 20_000, len(alive))
	assert.NotEmpty(t, alive["steady"])
}
