package status

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/component/componentstatus"
	"go.uber.org/zap"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
)

// Source is the running ledger. Its methods may be called at any time, from any goroutine.
type Source interface {
	// Latest is nil before the first cut.
	Latest() *ledger.Cut
	Findings(keep func(*ledger.Finding) bool, limit int) (newest []ledger.Finding, total int)
	Lookup(idOrTraceID string) []ledger.Item
}

// Server serves the page and the API.
type Server struct {
	source  Source
	links   report.TraceURL
	history *History
	http    *http.Server
	addr    net.Addr
	stopped chan struct{}
}

// liveHistory is how far back the page's charts reach.
const liveHistory = time.Hour

// Start listens at the configured endpoint and serves until Shutdown.
func Start(ctx context.Context, cfg Config, host component.Host, telemetry component.TelemetrySettings, source Source) (*Server, error) {
	listener, err := cfg.Server.ToListener(ctx)
	if err != nil {
		return nil, fmt.Errorf("status.endpoint is %q: %w", cfg.Server.NetAddr.Endpoint, err)
	}
	s := &Server{
		source: source, links: cfg.TraceURL, history: NewHistory(liveHistory),
		addr: listener.Addr(), stopped: make(chan struct{}),
	}
	handler := s.routes()
	if tcp, ok := s.addr.(*net.TCPAddr); ok && tcp.IP.IsLoopback() {
		handler = onlyForHosts(append([]string{"localhost", hostName(cfg.Server.NetAddr.Endpoint)}, cfg.AllowedHosts...), handler)
	}
	if s.http, err = cfg.Server.ToServer(ctx, host.GetExtensions(), telemetry, handler); err != nil {
		return nil, errors.Join(fmt.Errorf("status: %w", err), listener.Close())
	}
	telemetry.Logger.Info("Serving the status page", zap.Stringer("endpoint", s.addr))
	go func() {
		defer close(s.stopped)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			// The ledger goes on without its page.
			telemetry.Logger.Error("The status page has stopped", zap.Error(err))
			componentstatus.ReportStatus(host, componentstatus.NewRecoverableErrorEvent(err))
		}
	}()
	return s, nil
}

// Addr is where the server listens.
func (s *Server) Addr() net.Addr { return s.addr }

// Observe adds a cut to the charts.
func (s *Server) Observe(cut *ledger.Cut) { s.history.Observe(cut) }

// Shutdown stops the server. It does not wait for browsers: nothing that they ask for changes anything.
func (s *Server) Shutdown(ctx context.Context) error {
	err := s.http.Close()
	select {
	case <-s.stopped:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", s.page(s.queuesPage))
	mux.Handle("GET /findings", s.page(s.findingsPage))
	mux.Handle("GET /work", s.page(s.workPage))
	mux.Handle("GET /api/queues", s.api(s.queuesJSON))
	mux.Handle("GET /api/findings", s.api(s.findingsJSON))
	mux.Handle("GET "+WorkPath, s.api(s.workJSON))
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", contentPolicy+"; frame-ancestors 'none'")
		mux.ServeHTTP(w, r)
	}))
}

func hostName(hostAndPort string) string { return (&url.URL{Host: hostAndPort}).Hostname() }

// onlyForHosts keeps a web site from reading a page on loopback by pointing its own name there (DNS
// rebinding). An IP address cannot be rebound.
func onlyForHosts(allowed []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := hostName(r.Host)
		_, notIP := netip.ParseAddr(name)
		if notIP != nil && !slices.ContainsFunc(allowed, func(host string) bool { return strings.EqualFold(hostName(host), name) }) {
			http.Error(w, fmt.Sprintf("This page listens on loopback and does not answer for the host %q. "+
				"If that is your proxy, add it to status.allowed_hosts.", name), http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
