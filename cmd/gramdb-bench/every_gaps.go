package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A place says what a cell of the every suite measured.
type place struct {
	Task      string `json:"task"`
	Interface string `json:"interface"`
	Store     string `json:"store"`
	Cache     string `json:"cache"`
}

// A cell is the cost of one operand in a trial of so many.
type cell struct {
	place
	Operands int  `json:"operands"`
	Whole    bool `json:"reads_whole_store,omitempty"`
	figure
}

// floors are the costs that no statement can avoid through an interface.
type floors struct {
	Process figure `json:"process"`
	Request figure `json:"request"`
}

// under returns the part of a cell's cost that its interface would have anyway.
func (f *floors) under(c cell) sample {
	if c.Interface == "http" {
		return sample{wall: f.Request.Value, cpu: f.Request.CPU}
	}
	return sample{wall: f.Process.Value, cpu: f.Process.CPU}.per(c.Operands)
}

// A contrast sets a cell beside one that differs from it in one respect.
type contrast struct {
	title string
	// base returns where the other cell is, and whether c is to be compared.
	base     func(c cell) (place, bool)
	addFloor bool
}

var contrasts = []contrast{
	{"An interface against Go plus that interface's floor", func(c cell) (place, bool) {
		return place{c.Task, "go", c.Store, c.Cache}, c.Interface != "go" && c.Cache == warm
	}, true},
	{"A large store against a small one", func(c cell) (place, bool) {
		kind, large := strings.CutPrefix(c.Store, "large")
		return place{c.Task, c.Interface, "small" + kind, c.Cache}, large && c.Cache == warm && !c.Whole
	}, false},
	{"A cold cache against a warm one", func(c cell) (place, bool) {
		return place{c.Task, c.Interface, c.Store, warm}, c.Cache == cold
	}, false},
}

// A gap is a cell, and the cost that it is held to.
type gap struct {
	cell
	base sample
}

func (g gap) ratio() float64 { return g.Value / g.base.wall }

// gaps returns each task's widest gap, widest first.
func (r *report) gaps(k contrast) (gaps []gap) {
	cells := r.cellsByPlace()
	for _, c := range r.Cells {
		at, compared := k.base(c)
		if base, measured := cells[at]; compared && measured {
			g := gap{c, sample{wall: base.Value, cpu: base.CPU}}
			if k.addFloor {
				g.base = g.base.then(r.Floors.under(c))
			}
			gaps = append(gaps, g)
		}
	}
	slices.SortStableFunc(gaps, func(a, b gap) int { return cmp.Compare(b.ratio(), a.ratio()) })
	seen := map[string]bool{}
	return slices.DeleteFunc(gaps, func(g gap) bool {
		defer func() { seen[g.Task] = true }()
		return seen[g.Task]
	})
}

func (r *report) cellsByPlace() map[place]cell {
	cells := map[place]cell{}
	for _, c := range r.Cells {
		cells[c.place] = c
	}
	return cells
}

// writeCells writes a table for each store, with a row for each task.
func (r *report) writeCells(out io.Writer) {
	cells := r.cellsByPlace()
	for _, s := range shapes {
		header := []string{s.String()}
		var rows [][]string
		for i, t := range tasks {
			row, measured := []string{t.name}, false
			for _, cache := range caches {
				for _, route := range routes {
					if i == 0 {
						header = append(header, route.name+", "+cache)
					}
					row = append(row, "")
					if c, ok := cells[place{t.name, route.name, s.String(), cache}]; ok {
						row[len(row)-1], measured = duration(c.Value), true
					}
				}
			}
			if measured {
				rows = append(rows, row)
			}
		}
		writeTable(out, "", header, "l"+strings.Repeat("r", len(header)-1), rows)
	}
}

// writeGaps ranks the ten worst tasks by each contrast.
func (r *report) writeGaps(out io.Writer) {
	fmt.Fprintf(out, "\nThe floor of a process is %s, and of a request %s.\n", duration(r.Floors.Process.Value), duration(r.Floors.Request.Value))
	for _, k := range contrasts {
		var rows [][]string
		for _, g := range r.gaps(k) {
			rows = append(rows, []string{g.Task, g.Interface, g.Store, duration(g.Value), duration(g.CPU), duration(g.base.wall), duration(g.base.cpu), rounded(g.ratio())})
		}
		writeTable(out, k.title, []string{"Task", "Interface", "Store", "Time", "CPU", "Against", "CPU", "Gap"}, "lllrrrrr", rows[:min(10, len(rows))])
	}
}
