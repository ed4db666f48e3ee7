package status

import (
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/report"
)

// WorkPath is where the API answers ?q=ID with a report.Explanation.
const WorkPath = "/api/work"

// APIError is the body of each answer of the API that is not 200.
type APIError struct {
	Error string `json:"error"`
}

const defaultAPILimit = 2000

func (s *Server) api(answer func(query, *ledger.Cut) (any, error)) http.HandlerFunc {
	respond := func(r *http.Request) (int, any) {
		q, err := parseQuery(r.URL.Query(), defaultAPILimit)
		if err != nil {
			return http.StatusBadRequest, APIError{err.Error()}
		}
		cut := s.source.Latest()
		if cut == nil {
			return http.StatusServiceUnavailable, APIError{"the ledger has not made its first cut yet"}
		}
		body, err := answer(q, cut)
		if err != nil {
			return http.StatusBadRequest, APIError{err.Error()}
		}
		return http.StatusOK, body
	}
	return func(w http.ResponseWriter, r *http.Request) {
		code, body := respond(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		// This fails only when the client has gone.
		_ = json.NewEncoder(w).Encode(body)
	}
}

func (s *Server) queuesJSON(q query, cut *ledger.Cut) (any, error) {
	queues, total := q.queues(cut)
	return struct {
		Cut    time.Time      `json:"cut"`
		Total  int            `json:"total"`
		Queues []report.Queue `json:"queues"`
	}{cut.At.UTC(), total, report.NewQueues(queues, cut.At)}, nil
}

func (s *Server) findingsJSON(q query, cut *ledger.Cut) (any, error) {
	findings, total := q.findings(s.source)
	return struct {
		Cut      time.Time        `json:"cut"`
		Total    int              `json:"total"`
		Findings []report.Finding `json:"findings"`
	}{cut.At.UTC(), total, report.NewFindings(findings, s.links)}, nil
}

func (s *Server) workJSON(q query, cut *ledger.Cut) (any, error) {
	if q.Get("q") == "" {
		return nil, errors.New("q is missing: it must be a work id or a trace id")
	}
	return report.NewExplanation(q.Get("q"), q.work(s.source), cut.At, s.links), nil
}
