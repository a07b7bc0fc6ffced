package authored

import "testing"

func TestCommentsOutliveARewrite(t *testing.T) {
	const before = "\uFEFF# Ask the shop team\r\nversion: 1\r\nkind: mcp\r\n# Staging\r\nurl: https://a.example # for now\r\nheader: X-Key # gone\r\n" +
		"acts: [pay] # with care\r\nreadOnly:\r\n  - find # harmless\r\n"
	const now = "version: 1\nkind: mcp\nurl: https://b.example\nacts:\n  - pay\n  - refund\nreadOnly:\n  - list\n  - find\n"
	const want = "# Ask the shop team\nversion: 1\nkind: mcp\n# Staging\nurl: https://b.example # for now\n" +
		"acts: [pay, refund] # with care\nreadOnly:\n  - list\n  - find # harmless\n"
	for replaced, want := range map[string]string{before: want, "": now, "# only this": now, "{ # broken": now} {
		if got := string(WithComments([]byte(now), []byte(replaced))); got != want {
			t.Errorf("over %q it gives\n%s", replaced, got)
		}
	}
}
