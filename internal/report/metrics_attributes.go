package report

import (
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/workledger/workledger/internal/ledger"
	"github.com/workledger/workledger/internal/verdict"
)

// ScopeName is the instrumentation scope of all that the ledger emits.
const ScopeName = "github.com/workledger/workledger/processor/workledgerprocessor"

// describeWriter marks output with the identity that tells one ledger's series from another's.
func describeWriter(writer string, resource pcommon.Resource, scope pcommon.InstrumentationScope) {
	resource.Attributes().PutStr("service.name", "workledger")
	resource.Attributes().PutStr("service.instance.id", writer)
	scope.SetName(ScopeName)
}

func putQueue(attributes pcommon.Map, key *ledger.QueueKey) {
	putText(attributes, "messaging.system", key.System)
	putText(attributes, "messaging.destination.name", key.Queue)
	putText(attributes, "messaging.consumer.group.name", key.Group)
	putText(attributes, "work.class", key.Class)
	putText(attributes, "work.namespace", key.Namespace)
}

func putVerdict(attributes pcommon.Map, v verdict.Verdict) {
	putText(attributes, "verdict", string(v.Name))
	putText(attributes, "reason", string(v.Reason))
	putText(attributes, "confidence", string(v.Confidence))
}

// putText leaves empty text out.
func putText(attributes pcommon.Map, key, text string) {
	if text != "" {
		attributes.PutStr(key, validText(text))
	}
}

// validText mends text from telemetry: one string that is not UTF-8 makes a backend refuse the whole request.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
