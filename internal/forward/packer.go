package forward

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/evidence"
)

const (
	// maxRecordBytes keeps a record, with one snapshot page on top, under Kafka's default of 1 MB.
	maxRecordBytes = 256 << 10
	// maxRequestBytes keeps a request under gRPC's default of 4 MiB.
	maxRequestBytes = 2 << 20
	// recordOverhead is about what a record takes on the wire, beside its body and route.
	recordOverhead = 96
	// maxCachedSources bounds a packer under churning names; when reached, its cache starts again.
	maxCachedSources = 4096
)

// packer is the Sink that sorts the observations of one call by route.
type packer struct {
	routes  Routes
	sources map[*evidence.Source]routedSource
	batches map[string]*routeBatch
	onward  onwardSends
	// used lists the routes with evidence in this call, in order of appearance.
	used     []*routeBatch
	requests []plog.Logs
	// size is of the last request, and bytes of all the evidence in requests.
	size, bytes int
}

// routedSource is a copy of a source with its route set, and where its observations go.
type routedSource struct {
	source *evidence.Source
	batch  *routeBatch
}

type routeBatch struct {
	route   string
	builder evidence.Builder
	used    bool
}

func newPacker(routes Routes) *packer {
	return &packer{routes: routes, sources: map[*evidence.Source]routedSource{}, batches: map[string]*routeBatch{}}
}

// Add encodes one observation under its route.
func (p *packer) Add(o *evidence.Observation) {
	original := o.Source
	routed, known := p.sources[original]
	if !known {
		routed = p.route(original)
		p.sources[original] = routed
	}
	batch := routed.batch
	if !batch.used {
		batch.used, p.used = true, append(p.used, batch)
	}
	o.Source = routed.source
	batch.builder.Add(o)
	p.onward.note(o)
	o.Source = original
	if batch.builder.Size() >= maxRecordBytes {
		p.write(batch)
	}
}

func (p *packer) route(original *evidence.Source) routedSource {
	source := *original
	if source.Route == "" {
		source.Route = p.routes.of(original)
	}
	batch := p.batches[source.Route]
	if batch == nil {
		batch = &routeBatch{route: source.Route}
		p.batches[source.Route] = batch
	}
	return routedSource{&source, batch}
}

func (p *packer) write(batch *routeBatch) {
	if batch.builder.Len() == 0 {
		return
	}
	encoded := batch.builder.Finish()
	size := len(encoded.Bytes()) + len(batch.route) + recordOverhead
	if len(p.requests) == 0 || p.size+size > maxRequestBytes {
		p.requests, p.size = append(p.requests, plog.NewLogs()), 0
	}
	p.size += size
	p.bytes += len(encoded.Bytes())

	resource := p.requests[len(p.requests)-1].ResourceLogs().AppendEmpty()
	resource.Resource().Attributes().PutStr(RouteAttribute, strings.ToValidUTF8(batch.route, "\uFFFD"))
	record := resource.ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	record.SetEventName(engine.EvidenceEvent)
	record.Body().SetEmptyBytes().FromRaw(encoded.Bytes())
	encoded.Release()
}

// finish returns all that was added, tells seen of each route, and leaves the packer ready for the next call.
func (p *packer) finish(seen func(route string)) Packed {
	for _, standIn := range p.onward.standIns() {
		p.Add(&standIn)
	}
	for _, batch := range p.used {
		p.write(batch)
		batch.used = false
		seen(batch.route)
	}
	packed := Packed{Requests: p.requests, Bytes: p.bytes}
	p.used, p.requests, p.bytes = p.used[:0], nil, 0
	if len(p.sources) > maxCachedSources {
		*p = *newPacker(p.routes)
	}
	return packed
}
