// Package ledger keeps the account of work by identity.
package ledger
