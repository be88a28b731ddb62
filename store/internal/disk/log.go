package disk

import (
	"fmt"
	"sync/atomic"
)

// An errorLog is a Badger logger that keeps the first error, because there are
// failures that Badger only logs.
type errorLog struct{ first atomic.Pointer[error] }

func (l *errorLog) Errorf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	l.first.CompareAndSwap(nil, &err)
}

func (*errorLog) Warningf(string, ...any) {}
func (*errorLog) Infof(string, ...any)    {}
func (*errorLog) Debugf(string, ...any)   {}

func (l *errorLog) err() error {
	if first := l.first.Load(); first != nil {
		return *first
	}
	return nil
}
