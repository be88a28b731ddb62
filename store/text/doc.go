// Package text turns files, streams and strings into numbered tokens.
//
// [Rules] say what a token is. They are stored with a corpus, so that training
// text, test text and query phrases are all cut alike. A [Source] says where
// bytes come from and how they are laid out. [Read] cuts sources into blocks,
// tokenises the blocks on all cores and hands them over in input order.
//
// Each [Block] numbers its own words in a small [Lexicon]. The threads thus
// share nothing, and a consumer looks a word up in its vocabulary once a block,
// not once an occurrence.
//
// docs/text.md describes the rules and formats for users.
package text
