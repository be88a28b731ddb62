package server

import (
	"cmp"
	"fmt"
	"runtime"
	"time"

	"github.com/gramdb/gramdb/store"
)

// DefaultListen is reachable only from the same machine.
const DefaultListen = "127.0.0.1:8642"

// Limits are what one request may take.
type Limits struct {
	Timeout   time.Duration // of a query; other requests have ten times as long
	Stall     time.Duration // for which a client may send or take nothing
	MaxRows   int64         // in the answer to a query
	MaxUpload int64         // bytes of files in a request, as sent; and of a query's answer
}

// DefaultLimits returns the limits that hold unless others are given.
func DefaultLimits() Limits {
	return Limits{Timeout: time.Minute, Stall: 30 * time.Second, MaxRows: 1_000_000, MaxUpload: 1 << 30}
}

func (l Limits) orDefaults() Limits {
	d := DefaultLimits()
	return Limits{cmp.Or(l.Timeout, d.Timeout), cmp.Or(l.Stall, d.Stall), cmp.Or(l.MaxRows, d.MaxRows), cmp.Or(l.MaxUpload, d.MaxUpload)}
}

const (
	bulkFactor     = 10
	maxUploads     = 16 // on disk at once
	maxFiles       = 10_000
	maxHeader      = 16 << 10
	idleConnection = 2 * time.Minute
	grace          = 2 * time.Second // for requests to finish at shutdown

	// A body or an answer up to this size is held without asking.
	smallBuffer = 32 << 10
	// Once it is decoded, a JSON body takes so many times its size, and so many
	// bytes more for each value in it.
	bodyCost, valueCost = 4, 64
)

// A budget divides the server's memory into equal shares: one for each slot, one
// for the writer, and one for connections and the bodies of waiting requests.
type budget struct {
	share       int64
	slots       int64
	streams     int64 // of the slots, those that may wait on a client or do a long job
	live        int64 // of the streams, those that may wait for text
	requests    int64 // at work or waiting
	connections int64
	json        int64 // the largest JSON body
	values      int64 // the most in it
	script      int64 // the longest query, which is many times larger once parsed
}

func divide(memory int64, threads int) (budget, error) {
	const others, leastSlots, roomy = 2, 2, 128 << 20
	memory = cmp.Or(memory, store.DefaultMemory)
	if least := int64((others + leastSlots) * store.MinMemory); memory < least {
		return budget{}, fmt.Errorf("a server needs --memory %dM or more", least>>20)
	}
	wanted := 2*int64(cmp.Or(threads, runtime.GOMAXPROCS(0))) + 2
	b := budget{slots: max(leastSlots, min(wanted, memory/roomy-others))}
	b.share = memory / (b.slots + others)
	b.streams = b.slots / 2
	b.live = max(1, b.streams-1)
	b.requests = min(256, b.share/(16*smallBuffer))
	b.connections = 4 * b.requests
	b.json, b.values, b.script = b.share/16, b.share/4/valueCost, b.share/128
	return b, nil
}
