package trie

// Lanes is how many paths a Walker can follow at once. A lane is one of them.
const Lanes = 64

// Lanes are always below Lanes. Where code indexes by lane%Lanes, that only spares
// the bounds check.

var everyLane = func() (lanes [Lanes]uint8) {
	for i := range lanes {
		lanes[i] = uint8(i)
	}
	return lanes
}()

// A laneList can be added to without a branch, which would often be mispredicted.
type laneList struct {
	n   uint
	all [Lanes]uint8
}

// add appends a lane if keep is 1, and does nothing if it is 0.
func (l *laneList) add(lane uint8, keep uint64) {
	l.all[l.n%Lanes] = lane
	l.n += uint(keep)
}

func (l *laneList) lanes() []uint8 { return l.all[:l.n] }

// take empties the list, and returns what it held.
func (l *laneList) take() []uint8 {
	lanes := l.lanes()
	l.n = 0
	return lanes
}

// A probe is a lane's place in a page, on its way through a table or at the
// subtree that it found there.
type probe struct {
	addr
	key   Word
	size  uint16 // of a table or a subtree
	paged uint8  // 1 if it is at an index
}

type probes [Lanes]probe

// burst is how many lanes' memory is asked for at once. The processor drops
// requests past its limit, and holds up all work while a lone one is translated.
const burst = 8

const cacheLine = 64

// bursts yields lanes a burst at a time.
func bursts(lanes []uint8, yield func([]uint8)) {
	for len(lanes) > 0 {
		n := min(len(lanes), burst)
		yield(lanes[:n])
		lanes = lanes[n:]
	}
}
