// Package brokers tests the work_snapshot receiver and the work_ledger
// processor against real River and BullMQ clients. The tests have the build tag
// integration, and start their own PostgreSQL and Redis on loopback. They need
// Linux, those two servers, and Node.js 26 with npm.
package brokers
