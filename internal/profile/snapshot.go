package profile

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/go-faster/jx"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/workledger/workledger/internal/evidence"
)

const (
	defaultSkew   = 5 * time.Second
	byteOrderMark = "\uFEFF"
)

// pageReader fills one page. Whatever it cannot read fails the page, since a row left out would look lost.
type pageReader struct {
	reader *Reader
	page   evidence.Page
	row    evidence.Row
	// hasState and badRow are about the row being read.
	hasState, badRow bool
}

func (r *Reader) readPage(record plog.LogRecord) *evidence.Page {
	p := &pageReader{reader: r, page: evidence.Page{Skew: defaultSkew}}
	p.require(p.readHeader(record.Attributes()))
	_, readFailed := record.Attributes().Get("work.snapshot.error")
	p.page.Failed = p.page.Failed || readFailed
	switch body := record.Body(); body.Type() {
	case pcommon.ValueTypeSlice:
		p.readMaps(body.Slice())
	case pcommon.ValueTypeStr:
		p.require(p.readJSON([]byte(body.Str())) || readFailed)
	case pcommon.ValueTypeBytes:
		p.require(p.readJSON(body.Bytes().AsRaw()) || readFailed)
	default:
		p.require(readFailed)
	}
	return &p.page
}

func (p *pageReader) require(ok bool) {
	if !ok {
		p.page.Failed, p.reader.malformed = true, true
	}
}

func (p *pageReader) readHeader(attributes pcommon.Map) bool {
	page := &p.page
	for name, raw := range attributes.All() {
		part, isHeader := strings.CutPrefix(name, "work.snapshot.")
		if v := valueOf(raw); isHeader && v.present() {
			p.require(p.setHeader(part, v))
		}
	}
	numbered := page.Number > 0 || page.Total <= 1
	if page.Number == 0 {
		page.Number, page.Total = 1, max(page.Total, 1)
	}
	named := page.Snapshot != "" || page.Total == 1
	if page.Snapshot == "" {
		page.Snapshot = strconv.FormatInt(int64(p.reader.At), 10)
	}
	return numbered && named && (page.Total == 0 || page.Number <= page.Total)
}

func (p *pageReader) setHeader(part string, v value) (ok bool) {
	var n int64
	switch page := &p.page; part {
	case "id":
		page.Snapshot, ok = p.reader.shortText(v)
	case "page":
		n, ok = v.count(math.MaxInt32)
		page.Number, ok = int(n), ok && n > 0
	case "pages":
		n, ok = v.count(math.MaxInt32)
		page.Total = int(n)
	case "skew":
		page.Skew, ok = v.seconds()
	case "terminal_since":
		page.TerminalSince, ok = v.time()
	default:
		return true
	}
	return ok
}

// rowSizeGuess is roughly what a row takes once encoded.
const rowSizeGuess = 40

func (p *pageReader) readMaps(rows pcommon.Slice) {
	p.page.Rows = make([]byte, 0, rows.Len()*rowSizeGuess)
	for _, row := range rows.All() {
		if row.Type() == pcommon.ValueTypeMap {
			for name, raw := range row.Map().All() {
				// A float this large may be another id, rounded.
				p.badRow = p.badRow || name == "id" && math.Abs(raw.Double()) > maxExactFloat
				p.setColumn(name, valueOf(raw))
			}
		}
		p.endRow()
	}
}

// readJSON owns text and never changes it, so the values that it reads can point into it.
func (p *pageReader) readJSON(text []byte) bool {
	view := func(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
	column := func(d *jx.Decoder, name []byte) (err error) {
		var raw []byte
		switch d.Next() {
		case jx.String:
			raw, err = d.StrBytes()
		case jx.Null:
			return d.Null()
		default:
			raw, err = d.Raw()
			raw = bytes.TrimSpace(raw)
		}
		p.setColumn(view(name), value{text: view(raw)})
		return err
	}
	p.page.Rows = make([]byte, 0, len(text)/3)
	d := jx.DecodeBytes(bytes.TrimPrefix(text, []byte(byteOrderMark)))
	err := d.Arr(func(d *jx.Decoder) error {
		err := d.ObjBytes(column)
		if err == nil {
			p.endRow()
		}
		return err
	})
	return err == nil && errors.Is(d.Skip(), io.EOF)
}

var rowStates = map[string]evidence.RowState{
	"queued": evidence.RowQueued, "leased": evidence.RowLeased, "blocked": evidence.RowBlocked,
	"completed": evidence.RowCompleted, "cancelled": evidence.RowCancelled, "dead_lettered": evidence.RowDeadLettered,
}

func (p *pageReader) setColumn(name string, v value) {
	if !v.present() {
		return
	}
	r, row, ok := p.reader, &p.row, true
	switch name {
	case "id":
		row.ID, ok = v.id(evidence.WorkID), len(v.text) <= r.set.maxIDBytes
	case "state":
		row.State, p.hasState = rowStates[britishSpelling(v.text)]
	case "class":
		row.Class, ok = r.shortText(v)
	case "attempt":
		row.Attempt, ok = v.attempt()
	case "accepted_at":
		row.AcceptedAt, ok = v.time()
	case "eligible_at":
		row.EligibleAt, ok = v.time()
	case "lease_expires_at":
		row.LeaseExpiresAt, ok = v.time()
	case "dependency_kind":
		ok = r.setDependency(&row.Dependency, fieldDependencyKind, v)
	case "dependency_owner":
		ok = r.setDependency(&row.Dependency, fieldDependencyOwner, v)
	case "dependency_deadline":
		ok = r.setDependency(&row.Dependency, fieldDependencyDeadline, v)
	case "traceparent":
		// A consumer ignores a context that it cannot parse, and the work is there all the same.
		row.Creation = parseTraceparent(v.text)
	}
	p.badRow = p.badRow || !ok
}

func (p *pageReader) endRow() {
	usable := !p.badRow && p.hasState && !p.row.ID.IsZero()
	if p.require(usable); usable {
		p.page.Rows = evidence.AppendRow(p.page.Rows, &p.row)
	}
	p.row, p.hasState, p.badRow = evidence.Row{}, false, false
}

// parseTraceparent returns zero for anything but a W3C traceparent.
func parseTraceparent(text string) (c evidence.Context) {
	const traceAt, spanAt, flagsAt = 3, 36, 53
	if len(text) < flagsAt+2 || text[traceAt-1] != '-' || text[spanAt-1] != '-' || text[flagsAt-1] != '-' {
		return c
	}
	var trace [16]byte
	var span [8]byte
	_, traceErr := hex.Decode(trace[:], []byte(text[traceAt:spanAt-1]))
	_, spanErr := hex.Decode(span[:], []byte(text[spanAt:flagsAt-1]))
	c = evidence.Context{Trace: evidence.TraceIDOf(trace), Span: evidence.SpanIDOf(span)}
	if traceErr != nil || spanErr != nil || c.Trace == (evidence.TraceID{}) || c.Span.IsZero() {
		return evidence.Context{}
	}
	return c
}
