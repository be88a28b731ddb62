package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

type options struct {
	kenlm, gramdb, work, json string
	train, test, extra        string
	order, runs, adds         int

	suites, tasks, interfaces, stores, caches []string
}

func (o *options) declare(f *pflag.FlagSet) {
	all := []string{"all"}
	f.StringVar(&o.kenlm, "kenlm", "", "the `folder` of lmplz, build_binary, query and kenlm_benchmark")
	f.StringVar(&o.gramdb, "gramdb", "gramdb", "the gramdb `program`")
	f.StringVar(&o.train, "train", "", "the `file` to count, a sentence a line; may be compressed")
	f.StringVar(&o.test, "test", "", "the `file` to score")
	f.StringVar(&o.extra, "extra", "", "the `file` that the update suite adds")
	f.StringVar(&o.work, "work", "", "a `folder` to work in, which keeps KenLM's models for later runs (default: a temporary one)")
	f.StringVar(&o.json, "json", "", "also write every measurement to this `file`")
	f.IntVar(&o.order, "order", 5, "the models' order, except in the every suite")
	f.IntVar(&o.runs, "runs", 3, "how many runs each median is of; every repeats only quick trials")
	f.IntVar(&o.adds, "adds", 2000, "how many one-sentence adds the update suite makes")
	f.StringSliceVar(&o.suites, "suites", []string{"build", "agree", "score", "api"}, "the suites to run, or all")
	f.StringSliceVar(&o.tasks, "tasks", all, "for every: statements in capitals and commands in lower case, such as NEXT,add")
	f.StringSliceVar(&o.interfaces, "interfaces", all, "for every: go, cli, script, http; answers are checked against go's")
	f.StringSliceVar(&o.stores, "stores", all, "for every: small, large, 3, 5, chars, or a pair such as large-5")
	f.StringSliceVar(&o.caches, "caches", all, "for every and score: warm, cold")
}

// wanted reports whether a flag's list has any of a thing's names.
func wanted(list []string, names ...string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return item == "all" || slices.Contains(names, item) })
}

// checkList fails unless each item of a flag's list names one of some things.
func checkList[T any](what string, list []string, things []T, names func(T) []string) error {
	var known, shown []string
	for _, thing := range things {
		known, shown = append(known, names(thing)...), append(shown, names(thing)[0])
	}
	if len(list) == 0 {
		list = []string{""}
	}
	for _, item := range list {
		if !wanted([]string{item}, known...) {
			return fmt.Errorf("there is no %s %q; choose from %s, or all", what, item, strings.Join(shown, ", "))
		}
	}
	return nil
}

// choose checks the options, and returns the suites that they ask for.
func (o *options) choose() (chosen []suite, _ error) {
	if o.train == "" || o.test == "" {
		return nil, errors.New("give --train and --test; see --help")
	}
	if o.order < 2 || o.runs < 1 || o.adds < 1 {
		return nil, errors.New("--order must be at least 2, as KenLM needs, and --runs and --adds at least 1")
	}
	for _, s := range suites {
		switch {
		case !wanted(o.suites, s.name):
		case s.name == "update" && o.extra == "":
			return nil, errors.New("the update suite needs text to add; give --extra")
		case s.kenlm && o.kenlm == "":
			return nil, fmt.Errorf("the %s suite needs KenLM; give --kenlm, or other --suites", s.name)
		default:
			chosen = append(chosen, s)
		}
	}
	return chosen, errors.Join(
		checkList("suite", o.suites, suites, func(s suite) []string { return []string{s.name} }),
		checkList("task", o.tasks, tasks, task.names),
		checkList("interface", o.interfaces, routes, func(r route) []string { return []string{r.name} }),
		checkList("store", o.stores, shapes, shape.names),
		checkList("cache", o.caches, caches, func(name string) []string { return []string{name} }))
}
