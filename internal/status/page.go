package status

import (
	"bytes"
	"net/http"
	"time"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/ledger"
)

const (
	rowsPerPage        = 50
	findingsOnOverview = 5
)

// page serves the view that fill makes of the latest cut.
func (s *Server) page(fill func(*view, *ledger.Cut)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		q, err := parseQuery(r.URL.Query(), rowsPerPage)
		v, code := view{Live: true, Query: q}, http.StatusOK
		switch cut := s.source.Latest(); {
		case err != nil:
			v.Problem, code = err.Error(), http.StatusBadRequest
		case cut == nil:
			v.Problem = "The ledger has not made its first cut yet. This page updates by itself."
		default:
			v.Cut, v.Lag = cut.At.UTC(), evidence.At(time.Now()).Since(cut.At).Truncate(time.Second)
			fill(&v, cut)
		}
		var html bytes.Buffer
		if err := templates.ExecuteTemplate(&html, "page", &v); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(code)
		// This fails only when the client has gone.
		_, _ = html.WriteTo(w)
	}
}

func (s *Server) queuesPage(v *view, cut *ledger.Cut) {
	queues, total := v.Query.queues(cut)
	v.Tab, v.Summary = "queues", newSummary(cut, present)
	v.Queues = newList(newQueueViews(queues, cut.At, s.history, present, true), total, v.Query)
	if len(v.Query.Values) == 0 {
		s.listFindings(v, cut, query{limit: findingsOnOverview})
	}
}

func (s *Server) findingsPage(v *view, cut *ledger.Cut) {
	v.Tab = "findings"
	s.listFindings(v, cut, v.Query)
}

func (s *Server) listFindings(v *view, cut *ledger.Cut, q query) {
	findings, total := q.findings(s.source)
	v.Findings = newList(newFindingViews(findings, cut.At, s.links, true), total, q)
}

func (s *Server) workPage(v *view, cut *ledger.Cut) {
	items := v.Query.work(s.source)
	v.Tab, v.Work = "work", newList(newItemViews(window(items, v.Query), cut.At, s.links, true), len(items), v.Query)
}
