package cases

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string     `xml:"name,attr"`
	ClassName string     `xml:"classname,attr"`
	File      string     `xml:"file,attr"`
	Time      string     `xml:"time,attr"`
	Skipped   *junitNote `xml:"skipped"`
	Error     *junitNote `xml:"error"`
	Failure   *junitNote `xml:"failure"`
	Output    string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// WriteJUnit writes the report as JUnit XML, for a CI system to show.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{junitCounts: junitCounts{Name: r.Workflow, Tests: len(r.Results)}}
	var total time.Duration
	for _, result := range r.Results {
		total += result.Duration
		c := junitCase{Name: result.ID, ClassName: r.Workflow, File: result.File, Time: seconds(result.Duration)}
		c.Output = strings.TrimSpace(result.Title + "\n" + result.Description + clause("\nSession: %s", result.SessionID))
		switch {
		case result.Verdict.Status == Skipped:
			suite.Skipped++
			c.Skipped = &junitNote{Message: result.SkipReason}
		case result.Error != "":
			suite.Errors++
			c.Error = result.junitNote()
		case result.Verdict.Status == Failed:
			suite.Failures++
			c.Failure = result.junitNote()
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Time = seconds(total)
	// encoding/xml replaces the characters that XML cannot hold.
	document, err := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, document)
	}
	return err
}

func (r Result) junitNote() *junitNote {
	text := clause("%s\n", r.Error)
	for _, record := range r.Records {
		if record.Status == Failed {
			text += fmt.Sprintf("%s:%d: %s\n  expected %s\n  saw      %s\n", r.File, record.Line, record.Kind, record.Expected, record.Seen)
		}
	}
	return &junitNote{Message: r.Verdict.Failures[0], Text: text}
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
