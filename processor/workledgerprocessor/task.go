package workledgerprocessor

import (
	"context"
	"fmt"
)

// spawn runs work in a goroutine. The function that it returns cancels the work and waits for its end.
func spawn(work func(context.Context)) stopFunc {
	life, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(life)
	}()
	return func(ctx context.Context) error {
		cancel()
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("waiting for background work to end: %w", ctx.Err())
		}
	}
}

// bell wakes one goroutine. Rings that it has not yet heard count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// answer calls work after each ring, until ctx ends.
func (b bell) answer(ctx context.Context, work func(context.Context)) {
	for {
		select {
		case <-b:
			work(ctx)
		case <-ctx.Done():
			return
		}
	}
}
