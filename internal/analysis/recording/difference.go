package recording

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

func (p place) origin() string {
	return fmt.Sprintf("%s, in '%s' of '%s'", p.Purpose, p.State, p.Workflow)
}

// dates lets today's date stand for that of the recording, since a script's Date is real.
type dates struct{ today, recorded string }

// firstDifference names the part of a request that differs and shows it, or is
// empty. The messages come early, since one of them may have led to another state.
func (d dates) firstDifference(recorded, live request) string {
	if conversationOf(recorded.Purpose) != conversationOf(live.Purpose) {
		return d.differ("its purpose", recorded.origin(), live.origin())
	}
	difference := d.differ("the system prompt", string(recorded.system), string(live.system))
	for i := 0; i < max(len(recorded.messages), len(live.messages)) && difference == ""; i++ {
		if i >= len(recorded.messages) || i >= len(live.messages) || !recorded.messages[i].equal(live.messages[i]) {
			difference = d.differ(fmt.Sprint("message ", i+1), messageAt(recorded, i), messageAt(live, i))
		}
	}
	return cmp.Or(difference,
		d.differ("its place", recorded.origin(), live.origin()),
		d.differ("the state's prompt", string(recorded.stateBlock), string(live.stateBlock)),
		d.differ("its tools, where the number after a name stands for its description and schema", strings.Join(recorded.tools, "\n"), strings.Join(live.tools, "\n")),
		d.differ("its model", cmp.Or(recorded.Model, "the default"), cmp.Or(live.Model, "the default")))
}

const nothing = "(nothing)"

func messageAt(r request, i int) string {
	if i >= len(r.messages) {
		return nothing
	}
	return r.messages[i].String()
}

// differ shows the first line that differs, or is empty.
func (d dates) differ(part, recorded, live string) string {
	if recorded == live {
		return ""
	}
	was, is := strings.Split(recorded, "\n"), strings.Split(live, "\n")
	for i := range max(len(was), len(is)) {
		before, after := lineAt(was, i), lineAt(is, i)
		if i < min(len(was), len(is)) && strings.ReplaceAll(before, d.today, d.recorded) == strings.ReplaceAll(after, d.today, d.recorded) {
			continue
		}
		if max(len(was), len(is)) > 1 {
			part += fmt.Sprint(", line ", i+1)
		}
		at := 0
		for at < min(len(before), len(after)) && before[at] == after[at] {
			at++
		}
		return fmt.Sprintf("%s:\n  recorded: %s\n  now:      %s", part, around(before, at), around(after, at))
	}
	return ""
}

func lineAt(lines []string, i int) string {
	if i >= len(lines) {
		return nothing
	}
	return lines[i]
}

// around cuts a long line down to the bytes near an offset, and shows its invisible characters.
func around(line string, at int) string {
	const before, after = 60, 100
	if len(line) > at+after {
		line = line[:at+after] + "…"
	}
	if at > before {
		line = "…" + line[at-before:]
	}
	if line = strings.ToValidUTF8(line, ""); line == "" || strings.TrimRight(line, " ") != line || strings.ContainsFunc(line, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(line)
	}
	return line
}
