package workledgerprocessor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/pmetric"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/processor"

	"github.com/workledger/workledger/internal/engine"
	"github.com/workledger/workledger/internal/forward"
	"github.com/workledger/workledger/internal/status"
)

var errCatchingUp = errors.New("the ledger is catching up, and has room for more old evidence after its next cut")

// keeper is the role of mode: ledger. It feeds the engine and cuts on time. Each output has a
// goroutine of its own, so that an exporter that blocks holds up neither cuts nor the other signal.
type keeper struct {
	engine    *engine.Engine
	telemetry *telemetry
	health    *health
	// page is nil unless status is set.
	page *status.Server
	// resumed says that the ledger may continue one of an earlier process.
	resumed bool
	hasLogs bool

	metricsDue, logsDue bell
	// stops holds what stop must undo, in order of starting.
	stops []stopFunc
}

func startKeeper(ctx context.Context, set processor.Settings, config *Config, host component.Host, health *health, hasLogs bool) (role, error) {
	k := &keeper{health: health, hasLogs: hasLogs, metricsDue: newBell(), logsDue: newBell()}
	if err := k.start(ctx, set, config, host); err != nil {
		return nil, errors.Join(err, k.stop(ctx))
	}
	return k, nil
}

func (k *keeper) start(ctx context.Context, set processor.Settings, config *Config, host component.Host) (err error) {
	if k.engine, err = engine.New(config.Engine, set.TelemetrySettings, time.Now()); err != nil {
		return err
	}
	if id := config.Deployment.Storage; id == nil {
		set.Logger.Warn("No storage is set, so a restart forgets all open work and findings")
	} else if err = k.restore(ctx, host, *id, set.ID); err != nil {
		return fmt.Errorf("storage is %q: %w", id, err)
	}
	k.stops = append(k.stops, func(ctx context.Context) error { return k.engine.Close(ctx, time.Now()) })

	if k.telemetry, err = newTelemetry(set.TelemetrySettings, set.ID); err != nil {
		return err
	}
	k.stops = append(k.stops, k.telemetry.stop)
	if err = k.telemetry.watchLedger(k.engine, &config.Engine); err != nil {
		return err
	}
	if page := config.Deployment.Status.Get(); page != nil {
		if k.page, err = status.Start(ctx, *page, host, set.TelemetrySettings, k.engine); err != nil {
			return err
		}
		k.stops = append(k.stops, k.page.Shutdown)
	}
	k.stops = append(k.stops, spawn(k.cutOnTime))
	return nil
}

func (k *keeper) restore(ctx context.Context, host component.Host, storageID, ownID component.ID) error {
	extension, found := host.GetExtensions()[storageID]
	if !found {
		return errors.New("no such extension is listed under service.extensions")
	}
	provider, stores := extension.(storage.Extension)
	if !stores {
		return errors.New("that is not a storage extension")
	}
	open := func(name string) (storage.Client, error) {
		return provider.GetClient(ctx, component.KindProcessor, ownID, name)
	}
	client, err := k.engine.Connect(ctx, open, time.Now())
	if client != nil {
		k.stops, k.resumed = append(k.stops, client.Close), true
	}
	return err
}

func (k *keeper) stop(ctx context.Context) error {
	var errs []error
	for _, stop := range slices.Backward(k.stops) {
		errs = append(errs, stop(ctx))
	}
	return errors.Join(errs...)
}

func (k *keeper) readTraces(ctx context.Context, td ptrace.Traces) error {
	k.engine.Traces(ctx, td, time.Now())
	return nil
}

func (k *keeper) readMetrics(ctx context.Context, md pmetric.Metrics) error {
	k.engine.Metrics(ctx, md, time.Now())
	return nil
}

func (k *keeper) readLogs(ctx context.Context, ld plog.Logs, _ bool) (plog.Logs, error) {
	if k.engine.MustWait(ld) {
		return ld, errCatchingUp
	}
	k.engine.Logs(ctx, forward.Unread(ld), time.Now())
	return ld, nil
}

func (k *keeper) cutOnTime(ctx context.Context) {
	for {
		select {
		case <-time.After(time.Until(k.engine.NextCut(time.Now()))):
			// A checkpoint that has begun is worth finishing.
			k.cut(context.WithoutCancel(ctx))
		case <-ctx.Done():
			return
		}
	}
}

func (k *keeper) cut(ctx context.Context) {
	cut := k.engine.Cut(ctx, time.Now())
	if cut == nil {
		return
	}
	if k.page != nil {
		k.page.Observe(cut)
	}
	state := k.engine.Status()
	k.telemetry.ProcessorWorkLedgerCutDuration.Record(ctx, state.CutTook.Seconds(), k.telemetry.own)
	k.health.set(state.StorageErr)
	if !k.hasLogs {
		for _, notice := range k.engine.Pending() {
			k.engine.Delivered(ctx, notice.Seq)
		}
	}
	k.metricsDue.ring()
	k.logsDue.ring()
}
