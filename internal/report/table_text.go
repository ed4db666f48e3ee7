package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"
)

// Printable spells out what would act on a terminal or hide in a page: control characters, changes of
// direction and invalid UTF-8.
func Printable(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteRune(r)
		} else {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// Text lays out terminal output. All that it is given passes through Printable.
type Text struct {
	// Color allows ANSI colours.
	Color bool
	// Width is where paragraphs wrap; zero means 100 columns.
	Width int
	out   strings.Builder
}

var levelColors = [NumLevels]string{LevelUndecided: "36", LevelSuspected: "33", LevelConfirmed: "31"}

const bold = "1"

func (t *Text) line(color, text string) {
	if t.Color && color != "" {
		text = "\x1b[" + color + "m" + text + "\x1b[0m"
	}
	t.out.WriteString(text + "\n")
}

// Heading starts a section.
func (t *Text) Heading(format string, args ...any) {
	t.Gap()
	t.line(bold, Printable(fmt.Sprintf(format, args...)))
}

// Gap leaves an empty line, except at the top.
func (t *Text) Gap() {
	if t.out.Len() > 0 {
		t.out.WriteByte('\n')
	}
}

// Paragraph wraps text after a lead, and indents further lines as deep as the lead. Empty text is left out.
func (t *Text) Paragraph(lead, text string) {
	if text == "" {
		return
	}
	width := t.Width
	if width == 0 {
		width = 100
	}
	words := strings.Split(Printable(text), " ")
	line := lead + words[0]
	for _, word := range words[1:] {
		if utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width {
			t.line("", line)
			line = strings.Repeat(" ", len(lead)) + word
		} else {
			line += " " + word
		}
	}
	t.line("", line)
}

// Verbatim writes one line however long, so that it can be copied.
func (t *Text) Verbatim(text string) { t.line("", Printable(text)) }

// Row is one line of a table, coloured by its level.
type Row struct {
	Level Level
	Cells []string
}

// Table aligns rows in columns under a header, which may be nil. An empty cell shows as a dash.
func (t *Text) Table(header []string, rows []Row) {
	if header != nil {
		rows = append([]Row{{Cells: header}}, rows...)
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			if cells[i] = Printable(cell); cell == "" {
				cells[i] = "-"
			}
		}
		fmt.Fprintln(columns, "  "+strings.Join(cells, "\t"))
	}
	columns.Flush()
	lines := strings.Split(aligned.String(), "\n")
	for i, row := range rows {
		t.line(levelColors[row.Level], lines[i])
	}
}

// WriteTo writes what has been laid out.
func (t *Text) WriteTo(w io.Writer) (int64, error) {
	n, err := io.WriteString(w, t.out.String())
	return int64(n), err
}
