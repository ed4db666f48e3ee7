package worksnapshotreceiver

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"
)

// A broker is read by one goroutine at a time.
type broker interface {
	// read gives out one snapshot, or one failure, for each known queue.
	read(ctx context.Context, out *pager) error
	close() error
}

// snapshotReceiver drives the reads. The scraper helper does not fit: it takes
// a whole scrape as one value, and a snapshot has to be streamed.
type snapshotReceiver struct {
	config *Config
	logger *zap.Logger
	out    *pager

	stop    context.CancelFunc
	stopped chan struct{}
}

func (r *snapshotReceiver) Start(ctx context.Context, host component.Host) error {
	var source broker
	var err error
	if r.config.Redis.HasValue() {
		source, err = newBullMQ(ctx, r.config)
	} else {
		source, err = newPostgres(ctx, r.config)
	}
	if err != nil {
		return err
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.stopped = make(chan struct{})
	go func() {
		defer close(r.stopped)
		var running sync.WaitGroup
		running.Go(func() { r.readUntilStopped(ctx, host, source) })
		<-ctx.Done()
		// Closing interrupts a read that waits on a silent server.
		if err := source.close(); err != nil {
			r.logger.Debug("Closing the connection failed", zap.Error(err))
		}
		running.Wait()
	}()
	return nil
}

func (r *snapshotReceiver) Shutdown(ctx context.Context) error {
	if r.stop == nil {
		return nil
	}
	r.stop()
	select {
	case <-r.stopped:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *snapshotReceiver) readUntilStopped(ctx context.Context, host component.Host, source broker) {
	ticker := time.NewTicker(r.config.CollectionInterval)
	defer ticker.Stop()
	lastFailure := ""
	for {
		readCtx, cancel := context.WithTimeout(ctx, r.config.Timeout)
		err := source.read(readCtx, r.out)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && err.Error() != lastFailure:
			lastFailure = err.Error()
			r.logger.Warn("The snapshot is incomplete", zap.String("cause", lastFailure))
			componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(err))
		case err == nil && lastFailure != "":
			lastFailure = ""
			r.logger.Info("Snapshots are complete again")
			componentstatus.ReportStatus(host, componentstatus.NewEvent(componentstatus.StatusOK))
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
