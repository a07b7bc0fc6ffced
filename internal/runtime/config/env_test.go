package config

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/archmax/archmax/internal/base/textfile"
)

func dotenv(text string) fs.FS { return fstest.MapFS{".env": {Data: []byte(text)}} }

func load(t *testing.T, exported []string, cwd, root fs.FS) Env {
	t.Helper()
	env, err := Load(exported, cwd, root)
	if err != nil {
		t.Fatal(err)
	}
	return env
}

// wantError takes a leading ! to mean that the phrase must be absent.
func wantError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, absent := strings.CutPrefix(phrase, "!"); err == nil || strings.Contains(err.Error(), bare) == absent {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}

func TestPrecedence(t *testing.T) {
	env := load(t, []string{"ARCHMAX_A=exported=1", "ARCHMAX_B=", "archmax_a=recased", "archmax_f=recased", "odd"},
		dotenv("ARCHMAX_A=cwd\nARCHMAX_C=cwd\nARCHMAX_D=cwd\nARCHMAX_E=cwd"),
		dotenv("ARCHMAX_A=root\nARCHMAX_B=root\nARCHMAX_C=root\nARCHMAX_E=\nARCHMAX_F=root"))
	for name, want := range map[string]string{"A": "exported=1", "B": "", "C": "root", "D": "cwd", "E": "", "F": "recased", "G": ""} {
		if got := env.Get(prefix + name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if _, set := os.LookupEnv("ARCHMAX_C"); set {
		t.Error("the process's environment was changed")
	}
}

var readable = map[string]string{
	"\uFEFFARCHMAX_X=a\r\n":                  "a",
	"B=1\rARCHMAX_X=a\rC=2":                  "a",
	"\xff\xfe" + utf16("ARCHMAX_X=a\r\n"):    "a",
	"  export\tARCHMAX_X = a b \n":           "a b",
	"ARCHMAX_X=a\nexport ARCHMAX_X":          "a",
	"archmax_X=a":                            "a",
	"ARCHMAX_X=old\nARCHMAX_X=a":             "a",
	"ARCHMAX_X=a#b$HOME=\\n # note":          "a#b$HOME=\\n",
	"ARCHMAX_X=#a":                           "#a",
	"ARCHMAX_X= # note":                      "",
	"# ARCHMAX_X=a\n  #ARCHMAX_X: a":         "",
	`ARCHMAX_X=" ${B} # 'a' " # "note"`:      " ${B} # 'a' ",
	`ARCHMAX_X='C:\a\'#note`:                 `C:\a\`,
	"ARCHMAX_X=`a`":                          "a",
	"ARCHMAX_X=it's":                         "it's",
	"ARCHMAX_X=a\nPEM=\"1\nARCHMAX_X=b\n3\"": "a",
	"J=\"{\\\"k\\\":\n1}\" # x\nARCHMAX_X=a": "a",
	"STRAY=\"oops\nARCHMAX_X=\"a\"":          "a",
	"STRAY='oops\nARCHMAX_X=a":               "a",
	"[section]\nport: 80\n=\nset -a\nB=“c”\nsource x # ARCHMAX_X\nMY_ARCHMAX_X: 1\nB=$ARCHMAX_X\nARCHMAX_X=a": "a",
}

func utf16(ascii string) string { return strings.Join(strings.Split(ascii, ""), "\x00") + "\x00" }

func TestValuesAreReadAsWritten(t *testing.T) {
	for text, want := range readable {
		if got := load(t, nil, nil, dotenv(text)).Get("ARCHMAX_X"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := load(t, nil, nil, dotenv("NO_COLOR='1'")).Get("NO_COLOR"); got != "1" {
		t.Errorf("another tool's variable is %q", got)
	}
}

var malformed = map[string]string{
	`ARCHMAX_X="hunter2`:       "no closing quote",
	`ARCHMAX_X=hunter2"`:       "no opening one",
	`ARCHMAX_X="hunter2" x`:    "text after",
	`ARCHMAX_X="a\"hunter2"`:   "text after",
	`ARCHMAX_X=“hunter2”`:      "curly quotes",
	`ARCHMAX_X: hunter2`:       "ARCHMAX_NAME=value",
	`ARCHMAX_X hunter2==`:      "ARCHMAX_NAME=value",
	`ARCHMAX_Xhunter2`:         "ARCHMAX_NAME=value",
	`set archmax_x=hunter2`:    "ARCHMAX_NAME=value",
	`$env:ARCHMAX_X="hunter2"`: "ARCHMAX_NAME=value",
	`"ARCHMAX_X"="hunter2"`:    "ARCHMAX_NAME=value",
	`ARCHMAX_API-KEY=hunter2`:  "ARCHMAX_NAME=value",
	`ARCHMAX-API-KEY=hunter2`:  "ARCHMAX_NAME=value",
	"\u200bARCHMAX_X=hunter2":  "ARCHMAX_NAME=value",
}

func TestAMalformedLineOfOursIsNamedWithoutItsValue(t *testing.T) {
	for line, want := range malformed {
		_, err := Load(nil, nil, dotenv("PEM='1\n2'\n\n"+line+"\nB=\"2\""))
		wantError(t, err, ".env:4: ", want, "!hunter2")
	}
	_, err := Load(nil, dotenv("ARCHMAX_X"), nil)
	wantError(t, err, "the working directory's .env:1")
}

func TestFilesThatAreNoDotenv(t *testing.T) {
	withFolder := t.TempDir()
	if err := os.Mkdir(filepath.Join(withFolder, ".env"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := load(t, []string{"A=1"}, os.DirFS(withFolder), os.DirFS(t.TempDir())).Get("A"); got != "1" {
		t.Errorf("got %q", got)
	}
	_, err := Load(nil, nil, dotenv(strings.Repeat("#", textfile.MaxBytes+1)))
	wantError(t, err, ".env", "2 MiB")
}

func FuzzParseDotenv(f *testing.F) {
	for _, seeds := range []map[string]string{readable, malformed} {
		for text := range seeds {
			f.Add(text)
		}
	}
	placed := regexp.MustCompile(`^\.env:\d+: `)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parseDotenv(".env", text+"\nARCHMAX_LAST=kept")
		if err != nil {
			if !placed.MatchString(err.Error()) || !strings.Contains(strings.ToUpper(text), "ARCHMAX") {
				t.Fatalf("got %v", err)
			}
			return
		}
		if got := parsed["ARCHMAX_LAST"].value; got != "kept" {
			t.Fatalf("the last line was read as %q", got)
		}
	})
}

func TestCredential(t *testing.T) {
	for pair, want := range map[string]string{
		"ARCHMAX_CREDENTIAL_CRM_TOKEN= hunter2\r":    "hunter2<nil>",
		"archmax_credential_crm_token=hunter2":       "hunter2<nil>",
		"ARCHMAX_CREDENTIAL_CRM=hunter2":             "the credential 'crm-token' has no value: set ARCHMAX_CREDENTIAL_CRM_TOKEN in the workspace's .env or in the environment",
		`ARCHMAX_CREDENTIAL_CRM_TOKEN="hunter2"`:     "ARCHMAX_CREDENTIAL_CRM_TOKEN must be given without the quotes that have become part of its value",
		"ARCHMAX_CREDENTIAL_CRM_TOKEN=hunter2\nX: y": "ARCHMAX_CREDENTIAL_CRM_TOKEN must be one line of text, without control characters",
	} {
		env, _ := Load([]string{pair}, nil, nil)
		if secret, err := env.Credential("crm-token"); secret+fmt.Sprint(err) != want {
			t.Errorf("%q: got %q and %v", pair, secret, err)
		}
	}
}
