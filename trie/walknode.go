package trie

// These are the stages that a walk goes through at each node; walk.go gives their order.

// readRoot is readNodes for the root, where most answers are remembered.
func (w *Walker) readRoot(lanes int) {
	h, levels, ps := w.top.head(), &w.levels[0], &w.children.probes
	var totals Totals
	raw := one(w.rawFrom == 0)
	totals.read(h.fieldAt(totalsField(raw)), h.width(), h.mask())
	for lane := range levels.of[:lanes] {
		levels.of[lane].Totals, w.depths[lane] = totals, 1
	}
	levels.reached = laneList{uint(lanes), everyLane}
	var unknown laneList
	switch {
	case w.reach == 0:
	case w.known == nil:
		unknown = levels.reached
	default:
		stems := w.known.stems
		for _, lane := range levels.reached.lanes() {
			word := w.word(lane, 1)
			stem := &stems[word&Word(len(stems)-1)]
			p, size := &ps[lane%Lanes], stem.size.Load()
			p.addr, p.size = stem.subtree.get(), uint16(size)
			known := one(size > 0) & one(word < Word(len(stems)))
			w.arrived.add(lane, known)
			unknown.add(lane, (known^1)&one(word != None))
		}
		prefetch(ps, w.arrived.lanes(), cacheLine)
	}
	for _, lane := range unknown.lanes() {
		ps[lane%Lanes].addr = h.addr
	}
	w.askChildren(unknown.lanes(), 0)
	for _, lane := range w.unsupplied(levels.reached.lanes(), 0) {
		var count uint64
		if stem := w.known.stem(w.word(lane, 0)); stem != nil {
			count = uint64(stem.count.Load())
		}
		if count > 1 && count&1 == raw {
			levels.of[lane%Lanes].Count = count >> 1
		} else {
			w.aimAtFollowers(lane, h, uint16(len(w.top)))
		}
	}
}

// readNodes fills in the totals of the lanes that have arrived at a node, and
// starts them on its tables. It sets aside those that are at a bucket.
func (w *Walker) readNodes(depth uint) {
	levels, ps := &w.levels[depth], &w.children.probes
	first := levels.reached.n
	last, buckets := first, uint(0) // laneList.add, with the lengths in registers
	for _, lane := range w.arrived.take() {
		isNode := uint(one(isTag(ps[lane%Lanes].byte())))
		levels.reached.all[last%Lanes], w.buckets.all[buckets%Lanes], w.depths[lane%Lanes] = lane, lane, uint8(depth+1)
		last, buckets = last+isNode, buckets+1-isNode
	}
	levels.reached.n, w.buckets.n = last, buckets
	nodes := levels.reached.lanes()[first:]
	for _, lane := range w.unsupplied(nodes, depth) {
		w.aimAtFollowers(lane, headAt(ps[lane%Lanes].addr), ps[lane%Lanes].size)
	}
	prefetch(&w.followers.probes, w.asking.lanes(), cacheLine)

	w.readSummaries(nodes, depth)
	if depth < w.reach {
		w.askChildren(nodes, depth)
	}
}

// readSummaries fills in the totals of lanes at nodes, and supplies their counts to
// the lanes before.
func (w *Walker) readSummaries(nodes []uint8, depth uint) {
	levels, before := &w.levels[depth].of, &w.levels[depth-1].of
	totals := totalsField(one(depth >= w.rawFrom))
	// A lane's context is the n-gram of the lane before, at the depth before. Its
	// count is the number of children, or the raw sum.
	count, supplies := totalsField(1)&-uint(one(depth > w.rawFrom)), -one(depth <= w.supplied)
	for _, lane := range nodes {
		lane := uint(lane % Lanes)
		h := headAt(w.children.probes[lane].addr)
		levels[lane].Totals.read(h.fieldAt(totals), h.width(), h.mask())
		before[(lane-1)%Lanes].Count |= h.field(count) & w.follows[lane] & supplies
	}
}

// askChildren starts the search for the child that has each lane's next word back.
func (w *Walker) askChildren(nodes []uint8, depth uint) {
	for _, lane := range nodes {
		p := &w.children.probes[lane%Lanes]
		h := headAt(p.addr)
		*p = probe{h.plus(h.childrenAt()), w.word(lane, depth+1), uint16(h.short(1)), uint8(h.tag / pagedChildren & 1)}
	}
	w.children.ask(nodes)
}

// unsupplied returns those of the lanes at nodes that must look up their own counts.
func (w *Walker) unsupplied(nodes []uint8, depth uint) []uint8 {
	switch {
	case depth >= w.supplied:
		return nodes
	case depth == 0:
		return w.lasts.lanes()
	}
	n := uint64(0)
	for _, lane := range w.lasts.lanes() {
		if w.scratch[n%Lanes] = lane; uint(w.depths[lane%Lanes]) == depth+1 {
			n += one(isTag(w.children.probes[lane%Lanes].byte()))
		}
	}
	return w.scratch[:n]
}

// aimAtFollowers leaves a probe at the followers of a node of a size.
func (w *Walker) aimAtFollowers(lane uint8, h head, size uint16) {
	at := h.followersAt()
	w.followers.probes[lane%Lanes] = probe{h.plus(at), w.word(lane, 0), size - uint16(at), uint8(h.tag & pagedFollowers)}
	w.asking.add(lane, 1)
}

// findFollowers takes the search for followers as far as their blocks.
func (w *Walker) findFollowers(depth uint) {
	if w.asking.n == 0 {
		return
	}
	// In text, a word follows a context only if it follows every suffix of it.
	if depth > 0 && w.kind == Derived {
		for _, lane := range w.asking.take() {
			w.asking.add(lane, one(w.levels[depth-1].of[lane%Lanes].Count > 0))
		}
	}
	w.followers.ask(w.asking.take())
	w.followers.findLeaves(&w.reader, w.known)
	w.followers.findBlocks()
}

// descend ends the search for children, and remembers those of the root.
func (w *Walker) descend(depth uint) {
	ps, first := &w.children.probes, w.arrived.n
	bursts(w.children.blocks.take(), func(lanes []uint8) {
		from := w.arrived.n
		ps.enter(lanes, &w.arrived)
		prefetch(ps, w.arrived.lanes()[from:], cacheLine)
	})
	if depth == 0 {
		for _, lane := range w.arrived.lanes()[first:] {
			if stem := w.known.stem(w.word(lane, 1)); stem != nil {
				stem.subtree.set(ps[lane].addr)
				stem.size.Store(uint32(ps[lane].size))
			}
		}
	}
}

// readCounts ends the search for followers, and remembers those of the root.
func (w *Walker) readCounts(depth uint) {
	for _, lane := range w.followers.blocks.take() {
		p := &w.followers.probes[lane%Lanes]
		b := blockAt(p.addr)
		bit := b.find(p.key)
		if bit == 0 {
			continue
		}
		c := b.counts(bit)
		if depth < w.rawFrom && (depth == 0 || w.word(lane, depth) != Begin) {
			c.Raw = c.Continuation
		}
		w.levels[depth].of[lane%Lanes].Count = c.Raw
		if stem := w.known.stem(w.word(lane, 0)); depth == 0 && stem != nil && 0 < c.Raw && c.Raw < 1<<31 {
			stem.count.Store(uint32(c.Raw<<1 | one(w.rawFrom == 0)))
		}
	}
}
