package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCode  = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingLine = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinks(t *testing.T) {
	root := os.DirFS("../..")
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		pages, err := fs.Glob(root, pattern)
		if err != nil || len(pages) == 0 {
			t.Fatalf("no pages match %s: %v", pattern, err)
		}
		for _, page := range pages {
			for _, target := range brokenLinks(t, root, page) {
				t.Errorf("%s: the link to %s leads nowhere", page, target)
			}
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{
		"top.md": {Data: []byte("# The `top`, too\n```sh\n# comment\n```\n")},
		"docs/a.md": {Data: []byte("## Here\n[a](#here) [`b`](../top.md#the-top-too) [c](https://example.com) `[d](code)`\n" +
			"[e](top.md) [f](#there) [g](../top.md#comment)")},
	}
	if got, want := brokenLinks(t, root, "docs/a.md"), []string{"top.md", "#there", "../top.md#comment"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// brokenLinks returns a page's relative links that name no file, or no heading of it.
func brokenLinks(t *testing.T, root fs.FS, page string) (broken []string) {
	prose := func(name string) string {
		source, err := fs.ReadFile(root, name)
		if err != nil {
			t.Fatal(err)
		}
		return fencedCode.ReplaceAllString(string(source), "")
	}
	for _, link := range linkTarget.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(page), ""), -1) {
		target := link[1]
		if strings.Contains(target, "://") {
			continue
		}
		file, anchor, _ := strings.Cut(target, "#")
		if file == "" {
			file = path.Base(page)
		}
		file = path.Join(path.Dir(page), file)
		if _, err := fs.Stat(root, file); err != nil || anchor != "" && !slices.Contains(anchors(prose(file)), anchor) {
			broken = append(broken, target)
		}
	}
	return broken
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page string) (names []string) {
	for _, heading := range headingLine.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}
