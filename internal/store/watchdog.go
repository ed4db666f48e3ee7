package store

import (
	"fmt"
	"time"
)

// maxStep is how long one step of a checkpoint may hold up cuts, or one of a stop the shutdown. It is long, since
// a step that is only slow would cost the whole checkpoint.
const maxStep = 30 * time.Second

var errHung = fmt.Errorf("storage has not answered for %s", maxStep)

// watchdog lets a step fail where it would hang. A step that it gave up on may still take effect, so it
// begins no other until that one has returned.
type watchdog struct{ abandoned chan error }

func (w *watchdog) isHung() bool { return w.abandoned != nil && len(w.abandoned) == 0 }

// run takes a step that changes nothing but storage, or what it holds a lock for.
func (w *watchdog) run(step func() error) error {
	if w.isHung() {
		return errHung
	}
	done := make(chan error, 1)
	go func() { done <- step() }()
	select {
	case err := <-done:
		return err
	case <-time.After(maxStep):
		w.abandoned = done
		return errHung
	}
}
