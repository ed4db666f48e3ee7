package profile_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component"

	"github.com/workledger/workledger/internal/evidence"
	"github.com/workledger/workledger/internal/profile"
)

// documented returns the examples in docs/profiles.md, each from its `profiles:` on.
func documented(t testing.TB) []string {
	page, err := os.ReadFile("../../docs/profiles.md")
	require.NoError(t, err)
	var examples []string
	for _, match := range regexp.MustCompile("(?s)\n( +profiles:.*?)```").FindAllStringSubmatch(string(page), -1) {
		examples = append(examples, match[1])
	}
	require.Len(t, examples, 3)
	return examples
}

func TestDocumentedHomeMadeQueue(t *testing.T) {
	const scope = "shop/tasks"
	example, task := documented(t)[0], attrs{"task.id": 7}
	checkReadings(t, example, []reading{
		{"enqueue", span{scope: scope, name: "enqueue", attrs: with(task, "task.queue", "mail", "task.run_at", noon.Unix()+60)},
			"accepted tasks/mail id=7 eligible=1m0s"},
		{"a failed run", span{scope: scope, name: "run mail", attrs: with(task, "task.retries", 0), failure: "x"},
			"processed retry tasks/mail id=7 attempt=1"},
		{"the last run", span{scope: scope, name: "run mail", attrs: with(task, "task.gave_up", true), failure: "x"},
			"processed dead_lettered tasks/mail id=7"},
		{"a span with no attributes", span{scope: scope, name: "run mail"}, "processed completed tasks/mail"},
		{"another library", span{scope: "other", name: "enqueue", attrs: task}, ""},
		{"no rule of its own matches", span{scope: scope, kind: producer, attrs: op("send")}, "accepted mq/jobs"},
	})
	var got collected
	newReader(t, example).Metrics(metrics(t, point{name: "tasks.open", level: 3, attrs: attrs{"queue": "mail"}}), &got)
	assert.Equal(t, "depth tasks/mail count=3", got.String())
}

func TestDocumentedExtension(t *testing.T) {
	send := op("send", "messaging.system", "kafka", "messaging.header.order_id", []any{"o-1"})
	checkReadings(t, documented(t)[1], []reading{
		{"its topic", span{kind: producer, attrs: with(send, destKey, "orders")}, "accepted kafka/orders id=o-1"},
		{"another topic", span{kind: producer, attrs: send}, "accepted kafka/jobs"},
	})
}

func TestDocumentedOTTL(t *testing.T) {
	example := documented(t)[2]
	checkReadings(t, example, []reading{
		{"the condition holds", span{attrs: attrs{"envelope": `{"id":"a"}`, "reply.code": 503}}, "processed retry post/billing id=a"},
		{"it does not", span{attrs: attrs{"envelope": `{"id":12}`}}, "processed completed post/billing id=12"},
	})
	var got collected
	stats := newReader(t, example).Traces(traces(t, span{attrs: attrs{"envelope": "{"}}), &got)
	assert.Equal(t, int64(1), stats.Malformed)
	assert.Equal(t, "sign post/billing", got.String(), "a delivery whose id could not be read is no stranger")
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"{} run", "a run run", "a run"}, {"*:{}", "a:b:c", "c"}, {"{}:*", "a:b:c", "a"}, {"*/q/{}/*", "x/q/a/b/c", "a"},
		{"a*c", "abc", "abc"}, {"abc", "abc", "abc"}, {"ab{}bc", "abc", ""}, {"*:*:{}", "a:b", ""}, {"a*", "ba", ""},
	} {
		var got collected
		newReader(t, `profiles: [{name: p, match: {scope: s}, fields: {class: ["span:name ~ `+c.pattern+`"]}, rules: [{operation: sign}]}]`).
			Traces(traces(t, span{scope: "s", name: c.text}), &got)
		assert.Equal(t, c.want, got[0].Source.Class, c)
	}
}

func TestLeaseLength(t *testing.T) {
	checkReadings(t, `profiles: [{name: p, extends: messaging, match: {has: ttl}, fields: {lease_seconds: ttl}}]`, []reading{
		{"from the span's end", span{attrs: op("receive", idKey, "a", "ttl", 1.5)}, "leased mq/jobs id=a expires=1.5s"},
	})
}

func TestServiceAsGroup(t *testing.T) {
	checkReadings(t, `profiles: [{name: p, extends: messaging, traits: [group_is_service], match: {scope: s}}]`, []reading{
		{"no group", span{scope: "s", attrs: op("process")}, "processed completed mq/jobs group=billing"},
		{"a group", span{scope: "s", attrs: op("process", "messaging.consumer.group.name", "g")}, "processed completed mq/jobs group=g"},
	})
}

func TestEverySignalOfASystemAgreesOnItsNames(t *testing.T) {
	reader := newReader(t, "")
	for system, want := range map[string]bool{"river": false, "rabbitmq": false, "bullmq": true, "kafka": true, "custom": true, "nats": false} {
		ld, _ := event(t, "work.heartbeat", attrs{"messaging.system": system})
		var got collected
		reader.Logs(ld, &got)
		reader.Traces(traces(t, span{kind: producer, attrs: op("send", "messaging.system", system)}), &got)
		for _, o := range got {
			assert.Equal(t, want, o.Source.Traits.Has(evidence.NamesAlike), system)
		}
	}
}

func TestMistakesNameKeyAndValue(t *testing.T) {
	const base = "name: p, match: {scope: s}, "
	const ruled = base + "rules: [{operation: send}], "
	for text, want := range map[string]string{
		`match: {scope: s}, extends: kafka`:                        `profiles[0].name is missing`,
		`name: kafka, match: {scope: s}, extends: kafka`:           `profiles[0].name is "kafka": another profile`,
		`name: p, rules: [{operation: send}]`:                      `profiles[0].match is missing`,
		`name: p, extends: kafka, match: {kind: sender}`:           `profiles[0].match.kind[0] is "sender": want one of client,`,
		`name: p, extends: kafka, match: {attributes: {a: {b: }}}`: `profiles[0].match.attributes.a is "map[b:<nil>]"`,
		`name: p, extends: kafka, match: {any: [{}]}`:              `profiles[0].match.any[0] is empty`,
		`name: p, extends: kafka, match: {ottl: "span.nme == 1"}`:  `profiles[0].match.ottl is "span.nme == 1"`,
		base:                                  `profiles[0].rules is missing`,
		base + `extends: kafak`:               `profiles[0].extends is "kafak": want one of`,
		base + `rules: [{operation: finish}]`: `profiles[0].rules[0].operation is "finish"`,
		base + `rules: [{operation: send, outcome: retry}]`:     `profiles[0].rules[0].outcome is "retry": want one of refused, unknown`,
		base + `rules: [{operation: sign, outcome: retry}]`:     `profiles[0].rules[0].outcome is "retry": only`,
		base + `rules: [{operation: send, flags: [late]}]`:      `profiles[0].rules[0].flags[0] is "late"`,
		ruled + `traits: [log, fifo]`:                           `profiles[0].traits[1] is "fifo"`,
		ruled + `system_aliases: [a]`:                           `profiles[0].system is missing`,
		ruled + `fields: {ident: a}`:                            `profiles[0].fields has "ident"`,
		ruled + `fields: {id: "header:a"}`:                      `profiles[0].fields.id[0] is "header:a"`,
		ruled + `fields: {id: "a ~ {}-{}"}`:                     `profiles[0].fields.id[0] is "a ~ {}-{}"`,
		ruled + `fields: {ids: "span:name"}`:                    `profiles[0].fields.ids is ["span:name"]`,
		ruled + `expressions: {id: 'set(span.name, "x")'}`:      `profiles[0].expressions.id is "set(span.name, \"x\")"`,
		`name: p, metrics: [{name: m, gives: size}]`:            `profiles[0].metrics[0].gives is "size"`,
		`name: p, metrics: [{name: m, gives: depth}]`:           `profiles[0].metrics[0].fields.destination is missing`,
		`name: p, metrics: [{name: m, gives: slots, parts: 2}]`: `profiles[0].metrics[0].parts is 2`,
		`name: p, metrics: [{name: work_ledger.items}]`:         `profiles[0].metrics[0].name is "work_ledger.items"`,
	} {
		configs, err := profile.Parse([]byte("profiles: [{" + text + "}]"))
		require.NoError(t, err, text)
		assert.ErrorContains(t, profile.Check(configs), want, text)
	}
	_, err := profile.Parse([]byte(`profiles: [{name: p, macth: {}}]`))
	assert.ErrorContains(t, err, "macth")
}

func TestEveryBuiltInProfileIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/libraries.md")
	require.NoError(t, err)
	set, err := profile.NewSet(nil, maxIDBytes, component.TelemetrySettings{})
	require.NoError(t, err)
	for _, p := range set.Profiles() {
		assert.True(t, strings.Contains(string(page), "`"+p.Name+"`"), p.Name)
	}
}

// A profile is refused with its key, or gives only evidence that survives being stored.
func FuzzProfile(f *testing.F) {
	for _, example := range documented(f) {
		f.Add(example)
	}
	f.Add(`profiles: [{name: p, match: {kind: consumer}, rules: [{operation: renew, fields: {ids: a, key: ["exception:1 ~ *{}"]}}]}]`)
	td := traces(f, span{scope: "shop/tasks", name: "run a", kind: consumer, attrs: attrs{"a": []any{1, "b"}, "envelope": "{}", "task.id": 1.5},
		failure: "x", events: []string{"exception=e"}, links: []link{named("a", 1), {to: 2}}})
	f.Fuzz(func(t *testing.T, text string) {
		configs, err := profile.Parse([]byte(text))
		if err != nil {
			return
		}
		set, err := profile.NewSet(configs, maxIDBytes, component.TelemetrySettings{})
		if err != nil {
			require.ErrorContains(t, err, "profiles[")
			return
		}
		var builder evidence.Builder
		reader := set.NewReader()
		stats := reader.Traces(td, &builder)
		stats.Add(reader.Metrics(metrics(t, point{name: "tasks.open", attrs: attrs{"queue": "q"}}), &builder))
		built := builder.Finish()
		batch, err := evidence.ParseBatch(built.Bytes())
		require.NoError(t, err)
		require.EqualValues(t, stats.Observations, batch.Len())
	})
}
