package forward

import "go.opentelemetry.io/collector/pdata/plog"

// readAttribute is the scope attribute of logs whose evidence a front has already sent.
const readAttribute = "work_ledger.forwarded"

// MarkRead returns a marked copy of logs that are about to follow their own evidence to the ledgers.
// They have no route, so a ledger that read them again would see parts of queues that it does not own.
func MarkRead(logs plog.Logs) plog.Logs {
	marked := clone(logs)
	for _, resource := range marked.ResourceLogs().All() {
		if _, routed := resource.Resource().Attributes().Get(RouteAttribute); routed {
			continue
		}
		for _, scope := range resource.ScopeLogs().All() {
			scope.Scope().Attributes().PutBool(readAttribute, true)
		}
	}
	return marked
}

// Unread returns logs without the part that MarkRead marked. It copies only if there is such a part.
func Unread(logs plog.Logs) plog.Logs {
	if !anyRead(logs) {
		return logs
	}
	unread := clone(logs)
	for _, resource := range unread.ResourceLogs().All() {
		resource.ScopeLogs().RemoveIf(isRead)
	}
	return unread
}

func anyRead(logs plog.Logs) bool {
	for _, resource := range logs.ResourceLogs().All() {
		for _, scope := range resource.ScopeLogs().All() {
			if isRead(scope) {
				return true
			}
		}
	}
	return false
}

func isRead(scope plog.ScopeLogs) bool {
	_, marked := scope.Scope().Attributes().Get(readAttribute)
	return marked
}

func clone(logs plog.Logs) plog.Logs {
	copied := plog.NewLogs()
	logs.CopyTo(copied)
	return copied
}
