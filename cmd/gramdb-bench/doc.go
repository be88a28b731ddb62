// Gramdb-bench measures gramdb on a corpus of your choice, beside KenLM where
// that does the same job, and prints medians and ratios as Markdown tables.
//
//	gramdb-bench --kenlm kenlm/build/bin --train train.txt.xz --test test.txt --json results.json
//	gramdb-bench chart chart.svg results.json
//
// The work is divided into suites, which --help lists and --suites chooses. Times
// drift, so both sides of every ratio are measured in turn in the same run, and
// a suite fails if their answers differ.
//
// The suite named every needs no KenLM. It times each statement and command
// through Go, a process, a script and HTTP, on six stores, with a warm and a
// cold page cache, and ranks the widest gaps. Any part of it can be run alone:
//
//	gramdb-bench --train train.txt --test test.txt --suites every --tasks NEXT,score --stores large-5
//
// Processes are those of the program that --gramdb names, while Go's figures are
// those of the library that this program was built with, so build both from one
// tree. Memory, scratch disk and cold caches are measured only on Linux.
//
// Each suite is a file of its name. They share bench.go, which holds a run's
// folder and models; process.go and sample.go, which time things; and report.go.
// The tasks of every are a table in every_tasks.go.
package main
