package main

import (
	"slices"
	"time"
)

// A sample is what one run cost, in seconds and bytes.
type sample struct {
	wall, cpu float64
	peak      int64
	// atMost says that peak may be this program's own, which a child inherits.
	atMost             bool
	anonymous, scratch int64
}

// then returns the cost of one run followed by another.
func (s sample) then(next sample) sample {
	if next.peak > s.peak {
		s.peak, s.atMost = next.peak, next.atMost
	}
	s.wall, s.cpu = s.wall+next.wall, s.cpu+next.cpu
	return s
}

// per returns the cost of one of the n things that a run did.
func (s sample) per(n int) sample {
	s.wall, s.cpu = s.wall/float64(n), s.cpu/float64(n)
	return s
}

// stopwatch measures time, and a running process's processor time, until stop is called.
func stopwatch(pid int) (stop func() sample) {
	cpu, start := cpuTime(pid), time.Now()
	return func() sample { return sample{wall: time.Since(start).Seconds(), cpu: cpuTime(pid) - cpu} }
}

// A job does something once, and says what that cost.
type job func() (sample, error)

// quickRuns multiplies the runs of a job that takes milliseconds.
const quickRuns = 10

// turns runs jobs in turn, so that a drift in the machine's speed falls on all
// alike. It returns each job's samples.
func turns(runs int, jobs ...job) ([][]sample, error) {
	samples := make([][]sample, len(jobs))
	for range runs {
		for i, j := range jobs {
			s, err := j()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], s)
		}
	}
	return samples, nil
}

// warmTurns is turns after an untimed one, which fills the page cache.
func warmTurns(runs int, jobs ...job) ([][]sample, error) {
	if _, err := turns(1, jobs...); err != nil {
		return nil, err
	}
	return turns(runs, jobs...)
}

// timing gives the median times of some runs, and their highest peak.
func timing(samples []sample) figure { return summarise(samples, median) }

func summarise(samples []sample, statistic func([]float64) float64) figure {
	f := figure{Unit: "seconds"}
	var all sample
	var cpu []float64
	for _, s := range samples {
		f.Runs, cpu, all = append(f.Runs, s.wall), append(cpu, s.cpu), all.then(s)
	}
	f.Value, f.CPU, f.Peak, f.AtMost = statistic(f.Runs), statistic(cpu), all.peak, all.atMost
	return f
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
