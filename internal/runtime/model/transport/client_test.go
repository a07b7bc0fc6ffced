package transport

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheKeyGoesInTheStatedHeader(t *testing.T) {
	for _, c := range []struct{ key, stated, usual, want string }{
		{"k", "", "Authorization", "map[Authorization:[Bearer k]]"},
		{"k", "", "x-api-key", "map[X-Api-Key:[k]]"},
		{"k", " api-key ", "Authorization", "map[Api-Key:[k]]"},
		{"k", "authorization", "x-api-key", "map[Authorization:[Bearer k]]"},
		{"", "api-key", "Authorization", "map[]"},
	} {
		client, err := New(Endpoint{BaseURL: "https://models.invalid", Key: c.key, KeyHeader: c.stated})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(client.KeyHeader(c.usual)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	if _, err := New(Endpoint{BaseURL: "https://models.invalid", KeyHeader: "api-key: hunter2"}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}
