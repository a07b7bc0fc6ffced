package httpapi

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

const profile = "PATCH " + mainEnv + "/profile"

// picture has a blue square in its middle, and is red beside it.
func picture(format string, width, height int) []byte {
	canvas, side := image.NewNRGBA(image.Rect(0, 0, width, height)), min(width, height)
	for y := range height {
		for x := range width {
			if canvas.Set(x, y, color.NRGBA{255, 0, 0, 255}); max(2*x+1-width, width-2*x-1, 2*y+1-height, height-2*y-1) < side {
				canvas.Set(x, y, color.NRGBA{0, 0, 255, 255})
			}
		}
	}
	var file bytes.Buffer
	switch format {
	case "png":
		_ = png.Encode(&file, canvas)
	case "jpeg":
		_ = jpeg.Encode(&file, canvas, nil)
	case "gif":
		_ = gif.Encode(&file, canvas, nil)
	}
	return file.Bytes()
}

func TestThePromptAndTheDescriptionLeaveEachOtherAlone(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		const head = "---\n# who owns it\nteam:   [finance, ops]\ndescription: >\n  Pays\n  invoices\n\n# keep\nlevel: 2\n---\n"
		owner.publish(mainEnv, "AGENTS.md", head+"Old prompt.\n")
		owner.get(mainEnv+"/profile").is("prompt", "Old prompt.\n", "description", "Pays invoices", "recursionLimit", "100", "model", "")

		owner.want(200, profile, `{"prompt": "New prompt.\n"}`).is("description", "Pays invoices")
		owner.get(mainEnv + "/files/AGENTS.md").equals(head + "New prompt.\n")
		owner.want(200, profile, `{"description": "Pays: on time"}`).is("prompt", "New prompt.\n")
		owner.get(mainEnv + "/files/AGENTS.md").equals("---\n# who owns it\nteam:   [finance, ops]\ndescription: 'Pays: on time'\n\n# keep\nlevel: 2\n---\nNew prompt.\n")
		owner.pending(mainEnv, "AGENTS.md:modified")

		owner.want(200, profile, object("description", strings.Repeat("é", 500)))
		owner.refused(422, "text.invalid", profile, object("prompt", "Lost?", "description", strings.Repeat("é", 501)))
		owner.get(mainEnv+"/profile").is("prompt", "New prompt.\n")
		owner.want(204, "POST "+mainEnv+"/discard")
		read := owner.get(mainEnv+"/profile").is("prompt", "Old prompt.\n").header.Get("ETag")

		owner.save(mainEnv, "AGENTS.md", "---\nteam: [\n---\nBody")
		owner.refused(412, "file.changed", profile, `{"prompt": "x"}`, "If-Match", read)
		owner.want(200, profile, `{"prompt": "Still editable"}`).is("warnings.*.code", "prompt.frontmatter")
		owner.refused(422, "prompt.frontmatter", profile, `{"description": "x"}`)

		const latin1 = "Caf\xe9 au lait.\n"
		owner.publish(mainEnv, "AGENTS.md", latin1)
		owner.refused(422, "prompt.encoding", profile, `{"description": "Coffee"}`)
		owner.get(mainEnv + "/files/AGENTS.md").equals(latin1)
		owner.want(200, profile, `{"prompt": "Café au lait.\n"}`)
	})
}

func TestTheModelAndTheRecursionLimit(t *testing.T) {
	onBoth(t, func(_ *testing.T, owner *user) {
		owner.want(200, "PUT "+mainEnv+"/connections/router", llm("https://example.com/v1", ""))
		owner.want(200, "PUT "+mainEnv+"/connections/tools", `{"kind": "mcp", "url": "https://example.com/mcp"}`)
		owner.publish(mainEnv)
		for _, connection := range []string{"tools", "none"} {
			owner.refused(422, "model.connection", profile, `{"prompt": "Lost?", "model": {"connection": "`+connection+`", "model": "small"}}`)
		}
		for _, limit := range []string{"0", "1001", "1.5"} {
			owner.refused(422, "input.invalid", profile, `{"recursionLimit": `+limit+`}`)
		}
		owner.want(200, profile, `{"recursionLimit": 1000}`)
		owner.pending(mainEnv, "")

		owner.want(200, profile, `{"model": {"connection": "router", "model": "large"}}`).is("model.model", "large", "warnings.*.code", "model.unrated").has("spend cap")
		owner.get(mainEnv + settingsFile).has("workflowsDir: workflows\nmodel:\n  agent:\n    connection: router\n    model: large\n")
		owner.pending(mainEnv, ".archmax/settings.yml:modified")
		owner.want(204, "POST "+mainEnv+"/discard")
		owner.get(mainEnv+"/profile").is("model", "", "recursionLimit", "1000")

		owner.want(200, profile, `{"model": {"connection": "router", "model": "small"}}`).is("warnings", "")
		owner.want(200, "PATCH "+mainEnv, `{"branch": "main"}`).is("pendingChanges", "1")
		owner.want(200, profile, `{"model": null}`).is("model", "")
		owner.pending(mainEnv, "")
	})
}

func TestTheIconIsACentredSquare(t *testing.T) {
	onBoth(t, func(t *testing.T, owner *user) {
		for _, c := range []struct {
			format              string
			width, height, side int
		}{{"png", 640, 528, 512}, {"jpeg", 64, 160, 64}, {"gif", 30, 10, 10}} {
			owner.want(200, "PUT "+mainEnv+"/icon", string(picture(c.format, c.width, c.height)))
			icon, err := png.Decode(strings.NewReader(owner.get(mainEnv + "/files/icon.png").body))
			check(t, err)
			if size := icon.Bounds().Size(); size != image.Pt(c.side, c.side) {
				t.Errorf("%v gave %v", c, size)
			}
			for _, corner := range []int{1, c.side - 2} {
				if red, _, blue, _ := icon.At(corner, corner).RGBA(); red > blue {
					t.Errorf("%v is not cropped to its middle", c)
				}
			}
		}
		// A lossless WebP of one transparent pixel.
		webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
		owner.want(200, "PUT "+mainEnv+"/icon", string(webp))
		served := owner.get(mainEnv + "/icon")
		icon, err := png.Decode(strings.NewReader(served.body))
		check(t, err)
		if _, _, _, alpha := icon.At(0, 0).RGBA(); alpha != 0 || served.header.Get("Content-Type") != "image/png" {
			t.Errorf("alpha %d, as %s", alpha, served.header.Get("Content-Type"))
		}
		owner.pending(mainEnv, "icon.png:added")
		owner.want(200, "DELETE "+mainEnv+"/icon").is("icon", "")
		owner.pending(mainEnv, "")
	})
}

func TestBadPicturesAreRefused(t *testing.T) {
	t.Parallel()
	owner := newWorld(t, "").withAgent()
	const put = "PUT " + mainEnv + "/icon"
	bomb := picture("png", 1, 1)
	binary.BigEndian.PutUint64(bomb[16:], 50_000<<32|50_000)
	binary.BigEndian.PutUint32(bomb[29:], crc32.ChecksumIEEE(bomb[12:29]))
	owner.refused(413, "limit.exceeded", put, string(bomb)).has("50000 × 50000")
	owner.refused(413, "limit.exceeded", put, "GIF89a\xff\xff\xff\xff\x00\x00\x00")
	owner.refused(422, "icon.invalid", put, `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`)
	owner.refused(422, "icon.invalid", put, "")
	owner.refused(422, "icon.invalid", put, string(picture("png", 64, 64)[:60])).has("damaged")
	owner.pending(mainEnv, "")
}
