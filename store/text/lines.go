package text

import "bytes"

// LF, CRLF and CR all end a line.

// firstLine returns the first line of data without its ending, and its length
// with it.
func firstLine(data []byte) (line []byte, size int) {
	const window = 512 // keeps the search for LF short in a file that has none
	for start := 0; start < len(data); start += window {
		part := data[start:min(start+window, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			end += start
			return data[:end], end + endingSize(data[end:])
		}
	}
	return data, len(data)
}

// endingSize returns the length of the line ending with which data begins.
func endingSize(data []byte) int {
	if len(data) > 1 && data[0] == '\r' && data[1] == '\n' {
		return 2
	}
	return 1
}

// wholeLines returns the length of the lines of data that have an ending.
func wholeLines(data []byte) int { return bytes.LastIndexAny(data, "\r\n") + 1 }

// lastLine returns the last line of data without its ending, and its offset.
func lastLine(data []byte) (line []byte, start int) {
	data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r"))
	start = wholeLines(data)
	return data[start:], start
}

// wholeParagraphs returns the length of data up to the end of its last blank line.
func wholeParagraphs(data []byte) int {
	for end := wholeLines(data); end > 0; {
		line, start := lastLine(data[:end])
		if isBlank(line) {
			return end
		}
		end = start
	}
	return 0
}

// countLines returns the number of line endings in data.
func countLines(data []byte) int {
	n := bytes.Count(data, []byte("\n"))
	if cr := bytes.Count(data, []byte("\r")); cr > 0 {
		n += cr - bytes.Count(data, []byte("\r\n"))
	}
	return n
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }
