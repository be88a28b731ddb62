//go:build !linux

package disk

// Other systems are given no hints.

func adviseScattered([]byte, bool) {}
func adviseSoon([]byte)            {}
