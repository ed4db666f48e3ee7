// Package report turns a cut into what people and backends read: metrics, logs, JSON and a table.
package report
