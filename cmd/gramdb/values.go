package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gramdb/gramdb/store"
	"github.com/gramdb/gramdb/store/text"
)

// These are the kinds of value that flags take, beyond those of pflag.

// A byteSize is a number of bytes, written as 256M, 1.5G or 2GiB. Units are powers of 1024.
type byteSize int64

const sizeUnits = "KMGT"

func (s *byteSize) Set(value string) error {
	number, scale := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(value), "B"), "I"), 1.0
	if i := strings.IndexAny(number, sizeUnits); i >= 0 && i == len(number)-1 {
		number, scale = number[:i], math.Pow(1024, float64(1+strings.IndexByte(sizeUnits, number[i])))
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	switch n *= scale; {
	case err != nil || !(n < 1<<62):
		return errors.New("write a size such as 256M or 4G")
	case n < 1:
		return errors.New("give a size above 0")
	}
	*s = byteSize(n)
	return nil
}

func (s *byteSize) String() string {
	n, unit := int64(*s), ""
	for i := 0; i < len(sizeUnits) && n != 0 && n%1024 == 0; i++ {
		n, unit = n/1024, sizeUnits[i:i+1]
	}
	return strconv.FormatInt(n, 10) + unit
}

func (*byteSize) Type() string { return "size" }

// A memorySize is a byteSize that a store can work in.
type memorySize struct{ *byteSize }

func (s memorySize) Set(value string) error {
	err := s.byteSize.Set(value)
	if err == nil && *s.byteSize < store.MinMemory {
		return fmt.Errorf("give at least %dM", store.MinMemory>>20)
	}
	return err
}

// A choice is a flag that takes one of a few words, in any case.
type choice struct {
	value *string
	words []string
}

func choiceFlag(cmd *cobra.Command, value *string, name, usage string, words ...string) {
	cmd.Flags().Var(choice{value, words}, name, fmt.Sprintf(usage, alternatives(words)))
	// This fails only for a flag that is missing or has a completion already.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func (c choice) Set(value string) error {
	if value = strings.ToLower(value); !slices.Contains(c.words, value) {
		return errors.New("use " + alternatives(c.words))
	}
	*c.value = value
	return nil
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "name" }

func alternatives(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// A yearsFlag is --years.
type yearsFlag struct{ text.Years }

func (y *yearsFlag) Set(value string) (err error) {
	y.Years, err = text.ParseYears(value)
	return err
}

func (y *yearsFlag) String() string {
	if y.Years == (text.Years{}) {
		return ""
	}
	return fmt.Sprintf("%d-%d", y.First, y.Last)
}

func (*yearsFlag) Type() string { return "range" }
