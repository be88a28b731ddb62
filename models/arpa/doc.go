// Package arpa moves models in and out of a store as ARPA files, the text format
// that KenLM, SRILM, IRSTLM, Kaldi and most decoders share.
//
// [Import] stores a file under a name, which [models.Named] then makes a model
// like any other. [Export] writes any model that has a backoff form, or a mixture
// of them, and can prune it on the way. Both use all of a store's threads and
// stay within its memory budget.
//
// docs/arpa.md describes the dialects that are read and written.
package arpa
