// Gramdb counts text into a store of n-grams, and answers questions about it.
//
//	gramdb add news.db train.txt
//	gramdb query news.db 'PROB "bank" GIVEN "the central"'
//	gramdb score news.db test.txt
//
// A store is a folder. It holds corpora, which are exact counts that text can be
// added to and removed from, and models, which turn counts into probabilities.
// "gramdb help" lists the commands, and docs/cli.md is their manual.
//
// # The source
//
// Each command is a file of its name, which declares its flags, calls the packages
// query, models and store, and shows the result. A command returns an error and never
// exits: run, in main.go, words it, chooses the exit status and closes whatever was
// opened through the app. Results go to stdout, and all else to the app's status.
//
// What is more than flags and presentation is under internal:
//
//	records    scoring and filtering the records of files, as they arrive
//	changes    adding and removing text, for the command line and the server alike
//	output     rows as a table, TSV, CSV or JSON Lines
//	wholefile  files that appear only once they are whole
//	shell      the prompt of gramdb query
//	server     the HTTP API, its client and the explorer's page
package main
