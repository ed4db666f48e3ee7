//go:build integration

package brokers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
	"github.com/riverqueue/rivercontrib/otelriver"
	"github.com/stretchr/testify/require"
	otelattribute "go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"
)

// riverWorkerVariable turns the test binary into a River worker, so that one can be killed.
const riverWorkerVariable = "WORKLEDGER_RIVER_WORKER"

func (job) Kind() string { return "task" }

type riverLibrary struct {
	*postgresServer
	settings clientSettings
	client   *river.Client[pgx.Tx]
}

func migrateRiver(s *postgresServer, schema string) {
	migrator, err := rivermigrate.New(riverpgxv5.New(s.pool), &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(s.t, err)
	_, err = migrator.Migrate(s.t.Context(), rivermigrate.DirectionUp, nil)
	require.NoError(s.t, err)
}

func startRiver(t testing.TB, tracesURL string) *riverLibrary {
	r := &riverLibrary{postgresServer: startPostgres(t)}
	migrateRiver(r.postgresServer, "")
	r.exec(`CREATE ROLE reader LOGIN IN ROLE pg_read_all_stats; GRANT SELECT ON river_job, river_queue TO reader`)
	r.settings = clientSettings{Broker: r.dsn, TracesURL: tracesURL}
	provider, config, err := tracedRiverConfig("producer", r.settings)
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown(context.Background()) })
	r.client, err = river.NewClient(riverpgxv5.New(r.pool), config)
	require.NoError(t, err)
	return r
}

func tracedRiverConfig(role string, settings clientSettings) (*trace.TracerProvider, *river.Config, error) {
	exporter, err := otlptracehttp.New(context.Background(), otlptracehttp.WithEndpointURL(settings.TracesURL))
	if err != nil {
		return nil, nil, err
	}
	delay := 200 * time.Millisecond
	if settings.Worker != nil && settings.Worker.NeverExports {
		delay = time.Hour
	}
	provider := trace.NewTracerProvider(
		trace.WithBatcher(exporter, trace.WithBatchTimeout(delay), trace.WithBlocking()),
		trace.WithResource(resource.NewSchemaless(otelattribute.String("service.name", role), otelattribute.String("service.instance.id", strconv.Itoa(os.Getpid())))),
	)
	middleware := otelriver.NewMiddleware(&otelriver.MiddlewareConfig{TracerProvider: provider, EnableTracePropagation: true})
	return provider, &river.Config{Middleware: []rivertype.Middleware{middleware}, Logger: slog.New(slog.DiscardHandler)}, nil
}

func (r *riverLibrary) receiverYAML() string {
	return fmt.Sprintf(`postgresql: {dsn: %q, preset: river}`, r.dsnOf("reader"))
}

func (r *riverLibrary) server() *server { return &r.postgresServer.server }

func riverOptions(queue string, j job) *river.InsertOpts {
	options := &river.InsertOpts{Queue: queue, MaxAttempts: 3}
	if j.DelayMillis > 0 {
		options.ScheduledAt = time.Now().Add(time.Duration(j.DelayMillis) * time.Millisecond)
	}
	if j.LowPriority {
		options.Priority = 4
	}
	if j.OneAttempt {
		options.MaxAttempts = 1
	}
	return options
}

func (r *riverLibrary) tryAdd(queue string, jobs ...job) (ids []string, err error) {
	params := make([]river.InsertManyParams, len(jobs))
	for i, j := range jobs {
		params[i] = river.InsertManyParams{Args: j, InsertOpts: riverOptions(queue, j)}
	}
	results, err := r.client.InsertMany(context.Background(), params)
	for _, result := range results {
		ids = append(ids, strconv.FormatInt(result.Job.ID, 10))
	}
	return ids, err
}

func (r *riverLibrary) change(id string, call func(context.Context, int64) (*rivertype.JobRow, error)) {
	number, err := strconv.ParseInt(id, 10, 64)
	require.NoError(r.t, err)
	_, err = call(r.t.Context(), number)
	require.NoError(r.t, err)
}

func (r *riverLibrary) remove(_, id string) { r.change(id, r.client.JobDelete) }

func (r *riverLibrary) redrive(_, id string) { r.change(id, r.client.JobRetry) }

func (r *riverLibrary) startWorker(w worker) *process {
	settings := r.settings
	settings.Worker = &w
	self, err := os.Executable()
	require.NoError(r.t, err)
	p := command(syscall.SIGKILL, self)
	p.Env = append(os.Environ(), riverWorkerVariable+"="+settings.String())
	return p.start(r.t)
}

func runRiverWorker(encoded string) {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	var settings clientSettings
	must(json.Unmarshal([]byte(encoded), &settings))
	_, config, err := tracedRiverConfig("worker", settings)
	must(err)
	config.Queues = map[string]river.QueueConfig{settings.Worker.Queue: {MaxWorkers: settings.Worker.Slots}}
	config.FetchCooldown, config.FetchPollInterval, config.JobTimeout = 10*time.Millisecond, 100*time.Millisecond, -1
	config.Workers = river.NewWorkers()
	river.AddWorker(config.Workers, river.WorkFunc(func(_ context.Context, j *river.Job[job]) error {
		if j.Args.FailsOnce && j.Attempt == 1 {
			return errors.New("first attempt")
		}
		if !j.Args.HangsOnce || j.Attempt == 1 {
			time.Sleep(time.Duration(j.Args.RunMillis) * time.Millisecond)
		}
		return nil
	}))
	pool, err := pgxpool.New(context.Background(), settings.Broker)
	must(err)
	client, err := river.NewClient(riverpgxv5.New(pool), config)
	must(err)
	must(client.Start(context.Background()))
	<-client.Stopped()
	log.Fatal("the worker stopped by itself")
}
