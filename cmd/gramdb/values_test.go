package main

import "testing"

func TestByteSize(t *testing.T) {
	for value, want := range map[string]byteSize{
		"1G": 1 << 30, "256m": 256 << 20, "1.5GB": 3 << 29, "2 GiB": 2 << 30, "16777216": 16 << 20,
		"": 0, "G": 0, "256": 256, "1M": 1 << 20, "0": 0, "-1G": 0, "NaN": 0, "Inf": 0, "1e30T": 0, "1GG": 0,
	} {
		var got byteSize
		if err := got.Set(value); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q: got %d, %v; want %d", value, got, err, want)
		}
	}
}
