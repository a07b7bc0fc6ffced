package workflow

import (
	"strings"
	"testing"
)

func TestMermaid(t *testing.T) {
	same(t, "chart", Mermaid(mustParse(t, everything(t))), `flowchart TD
  s0["Request"]
  s1[["fits<br>(code)"]]
  s2{{"review<br>(grader)"}}
  s3[/"master<br>(human)"/]
  s4["tow"]
  s5["done"]
  t0>"radio"] ==> s0
  t1>"manual"] ==> s0
  s0 -->|"A berth is chosen."| s1
  s0 -.->|"on error"| s5
  s1 --> s2
  s2 -->|"May the ship come in?"| s3
  s3 -->|"Allow"| s5
  s3 -.->|"after 1h"| s4
  s4 -->|"A tug is ordered.<br>when facts.berths#91;vars.berth#93; #62; vars.draught"| s5
  style s5 stroke-width:4px
`)
}

func TestLabelsStayText(t *testing.T) {
	for text, want := range map[string]string{
		"a\"] --> b\nclick s0":   "a#34;#93; #45;#45;#62; b click s0",
		"<b>`*é*`</b>":           "#60;b#62;#96;#42;é#42;#96;#60;#47;b#62;",
		"%%{init}%% #35;":        "#37;#37;#123;init#125;#37;#37; #35;35#59;",
		"1. check-in":            "1#46; check-in",
		"direction LR":           "direction#32;LR",
		" ":                      "#32;",
		strings.Repeat("é", 200): strings.Repeat("é", maxLabel) + "…",
	} {
		same(t, text, label(text), want)
	}
}
