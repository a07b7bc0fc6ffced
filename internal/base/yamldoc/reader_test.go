package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

// readServer uses every getter once.
func readServer(text string) (string, *Reader) {
	reader := &Reader{File: "server.yaml"}
	root := reader.Parse(text).Mapping("host", "port", "mode", "secure", "weight", "tags", "routes")
	port, _ := root.Get("port").Int(1)
	secure, _ := root.Get("secure").Bool()
	weight, _ := root.Get("weight").Float(0)
	got := []any{root.Get("host").Required().Text(), port, root.Get("mode").OneOf("active", "standby"), secure, weight, root.Get("tags").Strings()}
	for _, route := range root.Get("routes").WithCode("route.invalid").OneOrMany() {
		got = append(got, route.Mapping("path").Get("path").Required().Str())
	}
	return fmt.Sprint(got), reader
}

func TestReaderGivesTypedValues(t *testing.T) {
	got, reader := readServer("{host: a, port: 8.0e1, mode: active, secure: true, weight: .5, tags: [x, y], routes: {path: /p}}")
	if want := "[a 80 active true 0.5 [x y] /p]"; got != want || reader.Err() != nil {
		t.Errorf("got %s, %v; want %s", got, reader.Err(), want)
	}
}

func TestReaderReportsEachDefectOnce(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "file.syntax  0:0 The document is empty",
		"- a":                              "file.syntax  1:1 The document must be a mapping of keys to values, got a list.",
		"a: [":                             "file.syntax  2:1 The YAML does not parse",
		"port: 1":                          "value.invalid host 1:1 host is required.",
		"Hosts: a":                         "key.unknown Hosts 1:1 The document has the unknown key 'Hosts'. Did you mean 'host'? Known keys: host, port,",
		"host: a\n\"\\e[0m\": 1":           "key.unknown \x1b[0m 2:1 The document has the unknown key '\\x1b[0m'. Known keys",
		"host: ' '":                        "value.invalid host 1:7 host must not be blank.",
		"host: 1":                          "value.invalid host 1:7 host must be a string, got the number 1; put it in quotes.",
		"host:":                            "value.invalid host 1:1 host must be a string, got null.",
		"host: a\nport: '1'":               `value.invalid port 2:7 port must be an integer of at least 1, got the string "1".`,
		"host: a\nport: 0":                 "value.invalid port 2:7 port must be an integer of at least 1",
		"host: a\nport: 1.5":               "value.invalid port 2:7 port must be an integer",
		"host: a\nport: 1e30":              "value.invalid port 2:7 port must be at most",
		"host: a\nweight: -1":              "value.invalid weight 2:9 weight must be a number of at least 0",
		"host: a\nsecure: yes":             "value.invalid secure 2:9 secure must be true or false",
		"host: a\nmode: stand-by":          "value.invalid mode 2:7 mode cannot be 'stand-by'. Did you mean 'standby'? Valid values: active, standby.",
		"host: a\ntags: [x, [y]]":          "value.invalid tags.1 2:11 tags[1] must be a string, got a list.",
		"host: a\nroutes:\n- ~":            "route.invalid routes.0 3:3 routes[0] must be a mapping, got null.",
		"host: a\nroutes: [{path: a}, {}]": "route.invalid routes.1.path 2:21 routes[1].path is required.",
	} {
		_, reader := readServer(text)
		var got []string
		for _, d := range reader.Diagnostics() {
			got = append(got, fmt.Sprintf("%s %s %d:%d %s", d.Code, d.Field, d.Line, d.Column, d.Message))
		}
		if len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestErrNamesEachPlace(t *testing.T) {
	_, reader := readServer("host: ''\nsecure: 1")
	want := "server.yaml:1:7: host must not be blank.\nserver.yaml:2:9: secure must be true or false, got the number 1."
	if err := reader.Err(); err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}

func TestFindingsAreLimitedPerCode(t *testing.T) {
	_, reader := readServer("host: a\ntags: [" + strings.Repeat("1,", 2*MaxFindings) + "]\nroutes: 1")
	if got := len(reader.Diagnostics()); got != MaxFindings+1 {
		t.Errorf("got %d findings", got)
	}
}
