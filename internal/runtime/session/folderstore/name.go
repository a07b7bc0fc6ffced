package folderstore

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
)

const maxNameBytes = 200

// folderName gives each id its own directory name on any common file system.
func folderName(id string) string {
	var name strings.Builder
	for i := range len(id) {
		c := id[i]
		atEdge := i == 0 || i == len(id)-1
		if c < ' ' || c == 0x7f || strings.IndexByte(`/\:*?"<>|%`, c) >= 0 || atEdge && (c == '.' || c == ' ') {
			fmt.Fprintf(&name, "%%%02X", c)
		} else {
			name.WriteByte(c)
		}
	}
	escaped := name.String()
	if escaped != "" && (escaped == specsDir || !filepath.IsLocal(escaped)) { // a device name on Windows
		escaped = fmt.Sprintf("%%%02X%s", escaped[0], escaped[1:])
	}
	if len(escaped) <= maxNameBytes {
		return escaped
	}
	// No escaped id holds "%%", so a shortened name cannot be another's whole name.
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s%%%%%x", strings.ToValidUTF8(escaped[:maxNameBytes-40], ""), sum[:16])
}
