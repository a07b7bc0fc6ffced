package connection

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"
)

// CleanSecret trims a credential's value. It puts a JSON object that spans lines, such as a service account's key file, on one line.
func CleanSecret(secret string) string {
	secret = strings.TrimSpace(strings.TrimPrefix(secret, "\uFEFF"))
	var compact bytes.Buffer
	if strings.HasPrefix(secret, "{") && strings.ContainsFunc(secret, unicode.IsControl) && json.Compact(&compact, []byte(secret)) == nil {
		return compact.String()
	}
	return secret
}
