//go:build unix && !linux

package disk

import (
	"errors"
	"os"
)

func namelessFile(string) (*os.File, error) { return nil, errors.ErrUnsupported }
