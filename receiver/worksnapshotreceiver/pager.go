package worksnapshotreceiver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/receiver/receiverhelper"

	"github.com/workledger/workledger/receiver/worksnapshotreceiver/internal/metadata"
)

// pager sends rows on as work.snapshot records. It holds at most page_size
// rows, however many queues they belong to.
type pager struct {
	config    *Config
	next      consumer.Logs
	obsreport *receiverhelper.ObsReport

	holding  []*snapshot // those with unsent rows
	heldRows int
	// brokerAhead dates a failure by the broker's clock when the broker cannot be asked.
	brokerAhead time.Duration
}

func (p *pager) observeClock(brokerNow time.Time) {
	p.brokerAhead = time.Until(brokerNow)
}

func (p *pager) add(ctx context.Context, s *snapshot, r row) error {
	if p.heldRows == p.config.PageSize {
		if err := p.sendPages(ctx, p.holding, false); err != nil {
			return err
		}
	}
	if len(s.unsent) == 0 {
		p.holding = append(p.holding, s)
	}
	s.unsent = append(s.unsent, r)
	p.heldRows++
	return nil
}

// finish sends the last page of each snapshot. It must be given all that are under way.
func (p *pager) finish(ctx context.Context, snapshots ...*snapshot) error {
	return p.sendPages(ctx, snapshots, true)
}

func (p *pager) sendPages(ctx context.Context, snapshots []*snapshot, last bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	logs, records := newLogs()
	for _, s := range snapshots {
		body := []byte("[]")
		if len(s.unsent) > 0 {
			var err error
			if body, err = json.Marshal(s.unsent); err != nil {
				return err
			}
		}
		s.unsent = nil
		s.pagesSent++
		record := p.appendRecord(records, s)
		record.Body().SetStr(string(body))
		attributes := record.Attributes()
		attributes.PutInt("work.snapshot.page", int64(s.pagesSent))
		if last {
			attributes.PutInt("work.snapshot.pages", int64(s.pagesSent))
		}
		attributes.PutDouble("work.snapshot.skew", s.skew.Seconds())
		if !s.terminalSince.IsZero() {
			attributes.PutStr("work.snapshot.terminal_since", s.terminalSince.UTC().Format(time.RFC3339Nano))
		}
	}
	p.holding, p.heldRows = nil, 0
	return p.send(ctx, logs)
}

// unread stands for the snapshot of a queue whose read failed before it began.
func (p *pager) unread(queue string) *snapshot {
	return newSnapshot(queue, time.Now().Add(p.brokerAhead), p.config.Skew, time.Time{})
}

// fail drops unsent rows, marks the snapshots incomplete and returns the cause as it was reported.
func (p *pager) fail(ctx context.Context, cause error, snapshots ...*snapshot) error {
	p.holding, p.heldRows = nil, 0
	if errors.Is(ctx.Err(), context.Canceled) {
		return cause // shutting down says nothing about the broker
	}
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		cause = fmt.Errorf("the read took longer than timeout (%s)", p.config.Timeout)
	}
	logs, records := newLogs()
	for _, s := range snapshots {
		record := p.appendRecord(records, s)
		record.SetSeverityNumber(plog.SeverityNumberWarn)
		record.Attributes().PutStr("work.snapshot.error", fmt.Sprintf("%.500s", cause.Error()))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), p.config.Timeout)
	defer cancel()
	// If this is refused too, the ledger sees its last snapshot go stale.
	_ = p.send(ctx, logs)
	return cause
}

func newLogs() (plog.Logs, plog.LogRecordSlice) {
	logs := plog.NewLogs()
	scope := logs.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty()
	scope.Scope().SetName(metadata.ScopeName)
	return logs, scope.LogRecords()
}

func (p *pager) appendRecord(records plog.LogRecordSlice, s *snapshot) plog.LogRecord {
	record := records.AppendEmpty()
	record.SetEventName("work.snapshot")
	record.SetSeverityNumber(plog.SeverityNumberDebug)
	record.SetTimestamp(pcommon.NewTimestampFromTime(s.at))
	record.SetObservedTimestamp(pcommon.NewTimestampFromTime(time.Now()))
	attributes := record.Attributes()
	attributes.PutStr("messaging.system", p.config.system())
	attributes.PutStr("messaging.destination.name", s.queue)
	if p.config.Namespace != "" {
		attributes.PutStr("work.namespace", p.config.Namespace)
	}
	attributes.PutStr("work.snapshot.id", s.id)
	return record
}

func (p *pager) send(ctx context.Context, logs plog.Logs) error {
	count := logs.LogRecordCount()
	if count == 0 {
		return nil
	}
	ctx = p.obsreport.StartLogsOp(ctx)
	err := p.next.ConsumeLogs(ctx, logs)
	p.obsreport.EndLogsOp(ctx, metadata.Type.String(), count, err)
	if err != nil {
		return fmt.Errorf("the pipeline refused a page: %w", err)
	}
	return nil
}
