// Package text says what to read, and how to cut it into tokens.
//
// A [Source] says where bytes come from and how they are laid out: make one with
// [File], [String], [Stream] or [Files], and pass it to a store or a model.
// [Rules] say what a token is. They are stored with a corpus, so that training
// text, test text and query phrases are all cut alike. Bad input is a
// [*LineError]. docs/text.md describes the rules and formats.
//
// # For gramdb's own packages
//
// [Read] cuts sources into blocks, tokenises the blocks on all cores and hands
// them over in input order. Each [Block] numbers its own words in a small
// [Lexicon]. The threads thus share nothing, and a consumer looks a word up in its
// vocabulary once a block, not once an occurrence.
package text
