package release

import (
	"fmt"
	"strings"
	"testing"
)

func TestChangesToOAuth(t *testing.T) {
	const file, settings = ".archmax/connections/shop.yml", "oauth: { tokenUrl: https://id.example/t, clientId: shop, scopes: [read, write], identityProvider: { issuer: https://home.example } }"
	const shop = "version: 1\nkind: mcp\nurl: https://shop.example\ncredential: key\nacts: [pay]\n" + settings
	for _, c := range [][3]string{
		{"id.example", "other.example", "widened The connection shop points elsewhere: its oauth.tokenUrl goes from https://id.example to https://other.example"},
		{"/t,", "/other,", "widened The connection shop has another 'oauth.tokenUrl'"},
		{"clientId:", "authorizeUrl: https://id.example/a, clientId:", "widened The connection shop gets the oauth.authorizeUrl https://id.example"},
		{"acts: [pay]", "acts: [pay, find]", "narrowed The connection shop lists no fewer tools as acting"},
		{"acts: [pay]", "acts: [find]", "widened The connection shop no longer lists pay as acting"},
		{"home.example", "other.example", "widened The connection shop points elsewhere: its oauth.identityProvider.issuer goes"},
		{"write", "write, admin", "widened The connection shop asks for more OAuth scopes: admin"},
		{"[read, write]", "read", "narrowed The connection shop asks for no more"},
		{"[read, write]", "[]", "widened The connection shop no longer chooses"},
	} {
		diff, err := Compare(files{file: shop}.fs(), files{file: strings.Replace(shop, c[0], c[1], 1)}.fs(), Host{})
		if err != nil || len(diff.Changes) != 1 || !strings.HasPrefix(fmt.Sprint(diff.Changes[0].Direction, " ", diff.Changes[0].Message), c[2]) {
			t.Errorf("%s gave %+v, %v", c[1], diff.Changes, err)
		}
	}
}
