//go:build integration

package page

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
)

type object = map[string]any

func traceOf(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:16])
}

// events is a batch of work.* log records.
type events []object

type queue struct{ system, name string }

func (e *events) add(name string, q queue, id string, more object) object {
	all := object{"messaging.system": q.system, "messaging.destination.name": q.name}
	record := object{"eventName": "work." + name, "timeUnixNano": fmt.Sprint(time.Now().UnixNano())}
	if id != "" {
		all["work.id"], record["traceId"], record["spanId"] = id, traceOf(id), traceOf(name + id)[:16]
	}
	maps.Copy(all, more)
	var attributes []object
	for key, value := range all {
		attributes = append(attributes, object{"key": key, "value": object{"stringValue": fmt.Sprint(value)}})
	}
	record["attributes"], *e = attributes, append(*e, record)
	return record
}

func (e *events) complete(q queue, id string) {
	e.add("leased", q, id, object{"work.attempt": 1})
	e.add("settled", q, id, object{"work.attempt": 1, "work.outcome": "completed"})
}

func (e *events) heartbeat(q queue, slots, active int) {
	e.add("heartbeat", q, "", object{"work.worker.id": "worker-1", "work.worker.slots": slots, "work.worker.active": active})
}

func (e *events) snapshot(q queue, since time.Time, rows []object) {
	body, _ := json.Marshal(append([]object{}, rows...))
	e.add("snapshot", q, "", object{
		"work.snapshot.id": time.Now().UnixNano(), "work.snapshot.page": 1, "work.snapshot.pages": 1,
		"work.snapshot.skew": 1, "work.snapshot.terminal_since": since.Format(time.RFC3339Nano),
	})["body"] = object{"stringValue": string(body)}
}

func (e *events) request() []byte {
	body, _ := json.Marshal(object{"resourceLogs": []object{{"scopeLogs": []object{{"logRecords": *e}}}}})
	return body
}

func (c *collector) post(request []byte) (ok bool) {
	response, err := http.Post(c.otlp+"/v1/logs", "application/json", bytes.NewReader(request))
	if !assert.NoError(c.t, err) {
		return false
	}
	defer response.Body.Close()
	return assert.Equal(c.t, http.StatusOK, response.StatusCode)
}

// play sends the events of one step each second, until the returned function is called.
func (c *collector) play(step func(second int, e *events)) (stop func()) {
	done := make(chan struct{})
	var playing sync.WaitGroup
	playing.Go(func() {
		for second, ticks := 0, time.Tick(time.Second); ; second++ {
			var e events
			step(second, &e)
			if !c.post(e.request()) {
				return
			}
			select {
			case <-ticks:
			case <-done:
				return
			}
		}
	})
	stop = sync.OnceFunc(func() {
		close(done)
		playing.Wait()
	})
	c.t.Cleanup(stop)
	return stop
}

// incident has a queue that loses the given ids, one whose dispatcher is stuck, one that nobody
// consumes, one that waits for approvals and one that is sound.
func incident(losing string, lost ...string) func(int, *events) {
	payments, reports, exports := queue{"postgresql", losing}, queue{"bullmq", "reports"}, queue{"rabbitmq", "exports"}
	approvals, emails := queue{"agents", "approvals"}, queue{"aws_sqs", "emails"}
	began := time.Now().Add(-time.Minute)
	var ended []object
	return func(second int, e *events) {
		for i := range 3 {
			id := fmt.Sprint("pay-", 1000+3*second+i)
			e.add("accepted", payments, id, nil)
			if second >= 2 {
				id = fmt.Sprint("pay-", 1000+3*(second-2)+i)
				e.complete(payments, id)
				ended = append(ended, object{"id": id, "state": "completed"})
			}
		}
		rows := ended[:len(ended):len(ended)]
		for n := 3 * max(second-1, 0); n < 3*(second+1); n++ {
			rows = append(rows, object{"id": fmt.Sprint("pay-", 1000+n), "state": "queued"})
		}
		for i, id := range lost {
			if second == 2+i {
				e.add("accepted", payments, id, nil)
			}
		}
		e.snapshot(payments, began, rows)
		e.heartbeat(payments, 8, 3)

		e.add("accepted", reports, fmt.Sprint("report-", second), nil)
		if second < 3 {
			e.complete(reports, fmt.Sprint("report-", second))
		}
		e.heartbeat(reports, 4, 0)

		e.add("accepted", emails, fmt.Sprint("mail-", second), nil)
		e.complete(emails, fmt.Sprint("mail-", second))

		if second == 0 {
			e.add("accepted", exports, "export-1", nil)
			e.add("accepted", approvals, "refund-88", object{
				"work.dependency.kind": "approval", "work.dependency.owner": "finance", "work.dependency.deadline": began.Add(4 * time.Hour).Unix(),
			})
		}
		e.heartbeat(approvals, 2, 0)
	}
}
