package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// plannedFaults is how many faults the scripts inject.
const plannedFaults = 4

// errWorkersStop ends a queue's worker on purpose.
var errWorkersStop = errors.New("the workers stop")

// script is what happens on one queue. Without send or handle, that side is healthy.
type script struct {
	queue         string
	maxDeliveries int
	send          func(ctx context.Context, q *queue, id string) error
	handle        func(ctx context.Context, q *queue, d *delivery) error
	// fetching is held by the worker while it may take a message.
	fetching sync.Mutex
}

func scripts(board *board) []*script {
	return []*script{payments(board), emails(board), reports(board), orders()}
}

// payments loses one message and gains a stranger, so as many are processed as were sent.
func payments(board *board) *script {
	s := &script{queue: "payments", maxDeliveries: 3}
	s.send = func(ctx context.Context, q *queue, id string) error {
		if id != "payments-12" {
			return sendPlainly(ctx, q, id)
		}
		s.fetching.Lock()
		defer s.fetching.Unlock()
		sequence, err := q.send(ctx, id)
		if err != nil {
			return err
		}
		if err := q.stream.DeleteMsg(ctx, sequence); err != nil {
			return err
		}
		board.injected("deleted from the broker after acceptance", claim{q.name, "missing", id})

		const stranger = "stranger-1"
		if _, err := q.broker.Publish(ctx, q.name, nil, jetstream.WithMsgID(stranger)); err != nil {
			return err
		}
		board.injected("a stranger that balances the count", claim{q.name, "phantom", stranger})
		return nil
	}
	return s
}

// emails delivers at most once, so a message that its worker drops never comes back.
func emails(board *board) *script {
	return &script{queue: "emails", maxDeliveries: 1, handle: func(ctx context.Context, q *queue, d *delivery) error {
		if d.id != "emails-16" {
			return handlePlainly(ctx, q, d)
		}
		board.injected("a lease left to expire", claim{q.name, "expired_lease", d.id})
		return nil
	}}
}

// reports loses its workers. Its messages are safe in the broker, and must not be called lost.
func reports(board *board) *script {
	return &script{queue: "reports", maxDeliveries: 3, handle: func(ctx context.Context, q *queue, d *delivery) error {
		if err := handlePlainly(ctx, q, d); err != nil || d.id != "reports-20" {
			return err
		}
		board.injected("the workers stop", claim{q.name, "worker_unreachable", "reports-21"})
		return errWorkersStop
	}}
}

// orders is healthy, though every fifth message fails once. It must raise nothing.
func orders() *script {
	return &script{queue: "orders", maxDeliveries: 3, handle: func(ctx context.Context, q *queue, d *delivery) error {
		meta, err := d.Metadata()
		if err != nil {
			return err
		}
		if meta.Sequence.Stream%5 == 0 && meta.NumDelivered == 1 {
			return q.process(ctx, d, func() error { return errors.New("the stock service timed out") })
		}
		return handlePlainly(ctx, q, d)
	}}
}

func sendPlainly(ctx context.Context, q *queue, id string) error {
	_, err := q.send(ctx, id)
	return err
}

func handlePlainly(ctx context.Context, q *queue, d *delivery) error {
	return q.process(ctx, d, func() error {
		pause(ctx, 20*time.Millisecond)
		return nil
	})
}

func (s *script) produce(ctx context.Context, q *queue) error {
	send := s.send
	if send == nil {
		send = sendPlainly
	}
	for n := 1; pause(ctx, sendEvery); n++ {
		if err := send(ctx, q, fmt.Sprintf("%s-%d", q.name, n)); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) work(ctx context.Context, q *queue) error {
	handle := s.handle
	if handle == nil {
		handle = handlePlainly
	}
	for ctx.Err() == nil {
		s.fetching.Lock()
		d, err := q.receive(ctx)
		s.fetching.Unlock()
		if d != nil {
			err = handle(ctx, q, d)
		}
		if errors.Is(err, errWorkersStop) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}
