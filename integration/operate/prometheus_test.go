//go:build integration

package operate

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

var rulesFile = inCheckout("deploy/prometheus/rules.yaml")

func TestRulesPassPromtool(t *testing.T) {
	dir := filepath.Dir(rulesFile)
	run(t, command(dir, nil, "promtool", "check", "config", "prometheus.yaml"))
	run(t, command(dir, nil, "promtool", "test", "rules", "rules_test.yaml"))
}

type rule struct {
	Alert, Record, Expr string
	Annotations         map[string]string
}

func shippedRules(t *testing.T) (rules []rule) {
	var file struct{ Groups []struct{ Rules []rule } }
	require.NoError(t, yaml.Unmarshal([]byte(read(rulesFile)), &file))
	for _, group := range file.Groups {
		rules = append(rules, group.Rules...)
	}
	require.NotEmpty(t, rules)
	return rules
}

func TestEveryAlertLeadsToTheRunbook(t *testing.T) {
	runbook := read(inCheckout("docs/runbook.md"))
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(runbook, -1) {
		anchors = append(anchors, strings.ReplaceAll(strings.ToLower(heading[1]), " ", "-"))
	}
	for _, r := range shippedRules(t) {
		if r.Alert == "" {
			continue
		}
		assert.Contains(t, runbook, "`"+r.Alert+"`")
		_, anchor, _ := strings.Cut(r.Annotations["runbook_url"], "/docs/runbook.md#")
		for _, name := range []string{"missing", "duplicate_state", "phantom", "expired_lease"} {
			assert.Contains(t, anchors, strings.ReplaceAll(anchor, "{{ $labels.verdict }}", name), r.Alert)
		}
	}
}

// incident has one queue for each alert about a queue, and two that deserve none.
func incident(second int, e events) {
	if second == 0 {
		for _, queue := range []string{"lost", "perhaps-lost", "starved", "twice", "unconsumed"} {
			e.add(queue, "accepted", work(queue+"-1"))
		}
		e.complete("twice", 1, work("twice-1"))
		e.complete("twice", 2, work("twice-1"))
		e.add("unowned", "accepted", work("unowned-1"), fields{"work.dependency.kind": "approval"})
		e.add("waiting", "accepted", work("waiting-1"), fields{
			"work.dependency.kind": "approval", "work.dependency.owner": "legal", "work.dependency.deadline": time.Now().Add(time.Hour).Unix(),
		})
	}
	for _, queue := range []string{"starved", "unowned", "waiting"} {
		e.heartbeat(queue, 2, 0)
	}
	e.emptySnapshot("lost", fields{"work.snapshot.terminal_since": time.Now().Add(-time.Hour).Unix()})
	e.emptySnapshot("perhaps-lost")
	e.add("fine", "accepted", work(second))
	e.complete("fine", 1, work(second), fields{"messaging.consumer.group.name": "billing"})
}

// moveQueue sends a queue through a front tier to one ledger and then to another, leaving open work behind.
func moveQueue(t *testing.T, from, to *collector) {
	frontOf := func(ledger *collector) *collector {
		return launch{
			config:   inCheckout("config/scale/load-balancing/front.yaml"),
			settings: []string{fmt.Sprintf("exporters::load_balancing::resolver::static::hostnames: [%q]", ledger.grpc)},
		}.start(t)
	}
	front := frontOf(from)
	stop := front.everySecond(t, func(second int, e events) {
		e.add("moved", "accepted", work(fmt.Sprint("before-", second)))
		e.heartbeat("moved", 2, 0)
	})
	eventually(t, func(t *assert.CollectT) { assert.Contains(t, from.queues(t), "moved") })
	stop()
	front.stop()
	frontOf(to).everySecond(t, func(second int, e events) {
		e.add("moved", "accepted", work(second))
		e.complete("moved", 1, work(second))
	})
}

func TestAlertsAndDashboardOnARealRun(t *testing.T) {
	t.Parallel()
	single := launch{config: inCheckout("config/examples/prometheus.yaml"), settings: []string{shortObjective}}
	behindFront := launch{config: inCheckout("config/scale/load-balancing/ledger.yaml"), settings: []string{shortObjective}}
	troubled, former, owner := single.start(t), behindFront.start(t), behindFront.start(t)
	single.settings = []string{"processors::work_ledger::lateness: 10m"}
	lagging := single.start(t)

	troubled.everySecond(t, incident)
	p := startPrometheus(t, troubled, former, owner, lagging)
	moveQueue(t, former, owner)

	aboutQueues := []string{
		"critical WorkFindingConfirmed lost: 1 missing, confirmed",
		"critical WorkStarving starved is starving: dispatcher_stuck, suspected",
		"warning WorkFindingSuspected perhaps-lost: 1 missing, suspected",
		"info WorkCompletedTwice twice: 1 completed twice",
		"warning WorkUnverifiable unconsumed cannot be verified: no_consumer_seen",
		"warning WorkWaitUncertain unowned: its wait cannot be judged",
	}
	eventually(t, func(t *assert.CollectT) {
		assert.Len(t, p.query(t, `ledger_queue:work_ledger_superseded:max{messaging_destination_name="moved"}`), 1)
		assert.ElementsMatch(t, aboutQueues, p.alerts(t, true))
		assert.Regexp(t, `^\[warning WorkLedgerLagging Ledger \S+ is 10m \d+s behind\]$`, fmt.Sprint(p.alerts(t, false)))
	})
	p.checkDashboard(t)

	lagging.stop()
	eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{"warning WorkLedgersFewer Fewer ledgers are reporting than the usual 4"}, p.alerts(t, false))
	})
	p.scrape(t)
	eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{"warning WorkLedgerAbsent No ledger is reporting"}, p.alerts(t, false))
	})

	for _, r := range shippedRules(t) {
		series := r.Record
		if r.Alert != "" {
			series = fmt.Sprintf("ALERTS{alertname=%q}", r.Alert)
		}
		eventually(t, func(t *assert.CollectT) { assert.NotEmpty(t, p.query(t, series+"[1h]"), "never had data: %s", r.Expr) })
	}
}

func (p *prometheus) checkDashboard(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
		Templating struct {
			List []struct{ Type, Name, Query, AllValue string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(read(inCheckout("deploy/grafana/dashboard.json"))), &dashboard))

	variables := []string{"$__rate_interval", "1m"}
	for _, v := range dashboard.Templating.List {
		if v.Type == "query" {
			query := strings.NewReplacer(variables...).Replace(v.Query)
			call := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).FindStringSubmatch(query)
			require.NotNil(t, call, query)
			values := getJSON[struct{ Data []string }](t, p.url+"/api/v1/label/"+call[2]+"/values?match[]="+url.QueryEscape(call[1]))
			assert.NotEmpty(t, values.Data, query)
			variables = append(variables, "$"+v.Name, v.AllValue)
		}
	}

	figures := func(t require.TestingT, queues string, wanted map[string]string) {
		expand, got := strings.NewReplacer(append([]string{"$queue", queues}, variables...)...), map[string]string{}
		for _, panel := range dashboard.Panels {
			require.NotEmpty(t, panel.Targets, panel.Title)
			for _, target := range panel.Targets {
				if _, isWanted := wanted[panel.Title]; isWanted || queues == ".*" {
					result := p.query(t, expand.Replace(target.Expr))
					require.NotEmpty(t, result, "%s: %s", panel.Title, target.Expr)
					got[panel.Title] = fmt.Sprint(result[0].Value[1])
				}
			}
		}
		assert.Subset(t, got, wanted)
	}
	eventually(t, func(t *assert.CollectT) {
		figures(t, ".*", map[string]string{"Confirmed findings": "1", "Suspected findings": "1", "Starved queues": "1", "Cannot tell": "2", "Ledgers": "4"})
		figures(t, "moved", map[string]string{"Confirmed findings": "0", "Cannot tell": "0", "Oldest runnable wait, against its objective": "0"})
	})
}

type prometheus struct {
	url, dir string
	reload   func()
}

// startPrometheus runs the shipped config, once a second. Its rules load once every ledger has been scraped.
func startPrometheus(t *testing.T, ledgers ...*collector) *prometheus {
	address := "127.0.0.1:" + freePort()
	p := &prometheus{url: "http://" + address, dir: t.TempDir()}
	cmd := command(p.dir, nil, "prometheus", "--config.file", p.configure(t, ledgers), "--web.listen-address", address, "--storage.tsdb.path", "data")
	serve(t, cmd)
	p.reload = func() { require.NoError(t, cmd.Process.Signal(syscall.SIGHUP)) }
	eventually(t, func(t *assert.CollectT) { assert.Len(t, p.query(t, "work_ledger_cut_lag_seconds"), len(ledgers)) })
	write(t, filepath.Join(p.dir, "rules.yaml"), read(rulesFile))
	p.reload()
	return p
}

func (p *prometheus) configure(t *testing.T, ledgers []*collector) string {
	var targets []string
	for _, ledger := range ledgers {
		targets = append(targets, ledger.metrics)
	}
	config := strings.NewReplacer("15s", "1s", "localhost:8889", strings.Join(targets, ", ")).Replace(read(inCheckout("deploy/prometheus/prometheus.yaml")))
	return write(t, filepath.Join(p.dir, "prometheus.yaml"), config)
}

// scrape replaces the targets.
func (p *prometheus) scrape(t *testing.T, ledgers ...*collector) {
	p.configure(t, ledgers)
	p.reload()
}

// sample has a time and a value.
type sample struct{ Value [2]any }

func (p *prometheus) query(t require.TestingT, expr string) []sample {
	return getJSON[struct{ Data struct{ Result []sample } }](t, p.url+"/api/v1/query?query="+url.QueryEscape(expr)).Data.Result
}

// alerts gives the pending and firing alerts about queues, or else about ledgers, as "SEVERITY NAME SUMMARY".
func (p *prometheus) alerts(t require.TestingT, aboutQueues bool) (all []string) {
	type alert struct{ Labels, Annotations map[string]string }
	for _, a := range getJSON[struct{ Data struct{ Alerts []alert } }](t, p.url+"/api/v1/alerts").Data.Alerts {
		if (a.Labels["messaging_destination_name"] != "") == aboutQueues {
			all = append(all, a.Labels["severity"]+" "+a.Labels["alertname"]+" "+a.Annotations["summary"])
		}
	}
	return all
}
