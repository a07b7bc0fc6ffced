package cases

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/archmax/archmax/internal/base/value"
	"github.com/archmax/archmax/internal/base/yamldoc"
	"github.com/archmax/archmax/internal/spec/workflow"
)

const (
	maxTitleChars       = 60
	maxDescriptionChars = 200
)

func (s *suite) parse(file, text string) *testCase {
	reader := yamldoc.Reader{File: file}
	root := reader.Parse(text).WithCode(codeInvalid).
		Mapping("title", "description", "skip", "trigger", "variables", "clock", "workspace", "mocks", "realTools", "steps")
	trigger, files := root.Get("trigger").Mapping("id"), root.Get("workspace").Mapping()
	id, _ := cutEnding(strings.TrimPrefix(file, s.dir+"/"))
	c := &testCase{
		file: file, id: id,
		title:       readTitle(root.Get("title").Required()),
		description: readProse(root.Get("description").Required(), maxDescriptionChars),
		skip:        root.Get("skip").Text(),
		trigger:     cmp.Or(trigger.Get("id").Required().Text(), workflow.ManualTrigger),
		variables:   readVariables(root.Get("variables")),
		clock:       readClock(root.Get("clock")),
		seeds:       readSeeds(files),
		mocks:       readMocks(root.Get("mocks")),
		realTools:   readRealTools(root.Get("realTools")),
		steps:       s.readSteps(root.Get("steps")),
	}
	c.malformed = root.Failed()

	s.checkTrigger(trigger, c.trigger)
	s.checkSeeds(files, c.seeds)
	c.findings = reader.Diagnostics()
	for i, finding := range c.findings {
		if finding.Code == yamldoc.CodeSyntax {
			c.findings[i].Code = codeInvalid
		}
	}
	return c
}

func (s *suite) checkTrigger(field *yamldoc.Field, id string) {
	if id == workflow.ManualTrigger || s.workflow.Trigger(id) != nil {
		return
	}
	var declared []string
	for _, trigger := range s.workflow.Triggers {
		declared = append(declared, trigger.ID)
	}
	field.At(field.Get("id").Position()).Errorf(codeTrigger, "trigger.id is %s, which no state of the workflow declares. %s",
		yamldoc.Quote(id), yamldoc.Choices{Got: id, Label: "Triggers", Valid: declared})
}

func readTitle(field *yamldoc.Field) string {
	if field.Is(yamldoc.String) && strings.ContainsAny(strings.TrimSpace(field.Node.Text), "\r\n") {
		field.Invalidf("must be one line; the rest can go in description")
	}
	return readProse(field, maxTitleChars)
}

func readProse(field *yamldoc.Field, most int) string {
	text := strings.Join(strings.Fields(field.Text()), " ")
	if length := utf8.RuneCountInString(text); length > most {
		field.Invalidf("has %d characters, and the limit is %d", length, most)
	}
	return text
}

// byVariable gives the entries of a mapping whose keys name variables.
func byVariable(field *yamldoc.Field) []*yamldoc.Field {
	entries := field.Mapping().Entries()
	for _, entry := range entries {
		if !value.ValidName(entry.Key) {
			entry.AtKey().Invalidf("is not a variable name: use %s", value.NameRule)
		}
	}
	return entries
}

func readVariables(field *yamldoc.Field) map[string]any {
	variables := map[string]any{}
	for _, entry := range byVariable(field) {
		variables[entry.Key] = entry.Node.Value()
	}
	return variables
}

var clockPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d))?$`)
})

func readClock(field *yamldoc.Field) time.Time {
	text := strings.TrimSpace(field.Str())
	if text == "" {
		return time.Time{}
	}
	parts := clockPattern().FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		field.Expected("a date (2031-05-04), or a date and time with Z or an offset (2031-05-04T09:30Z, 2031-05-04T09:30:00+02:00)")
		return time.Time{}
	}
	clock, err := time.Parse(time.RFC3339, parts[1]+"T"+cmp.Or(parts[2], "00:00")+cmp.Or(parts[3], ":00")+cmp.Or(parts[4], "Z"))
	if err != nil || clock.IsZero() {
		field.Expected("a day and time that the calendar has")
	}
	return clock
}

// readTrue is for an assertion whose key says it all.
func readTrue(field *yamldoc.Field) {
	if !field.Is(yamldoc.Bool) || field.Node.Text != "true" {
		field.Expected("true")
	}
}

func readSlug(field *yamldoc.Field) string {
	slug := field.Text()
	if slug != "" && !workflow.ValidSlug(slug) {
		field.Expected("a slug (" + workflow.SlugRule + ")")
		return ""
	}
	return slug
}

// needsOneOf reports a mapping that has none of the keys.
func needsOneOf(field *yamldoc.Field, keys ...string) {
	if !slices.ContainsFunc(keys, func(key string) bool { return !field.Get(key).Missing() }) {
		field.Invalidf("needs at least one of %s", yamldoc.Join(keys))
	}
}
